package io.rowtail.bench;

import io.rowtail.bench.KafkaTrial.Result;

/** A contender in {@link KafkaBench}, set up for one trial, which takes the measures in this order. */
interface KafkaSource {
    /** The rows exist before the connector does. */
    Result snapshot(int rows) throws Exception;

    /** The rows are committed while the connector is paused. */
    Result backlog(int rows) throws Exception;

    /** One row in each commit, at a steady pace. */
    Result latency(int warmUp, int commits) throws Exception;

    /** The snapshot's rows are updated while the connector is paused. */
    Result updates(int rows) throws Exception;
}
