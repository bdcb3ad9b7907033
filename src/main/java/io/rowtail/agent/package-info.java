/**
 * The process behind {@code rowtail serve}: it records subscriptions, and hands out their streams over HTTP. Only this
 * package uses Jetty and Prometheus, which are on the class path of no other command.
 */
@NullMarked
package io.rowtail.agent;

import org.jspecify.annotations.NullMarked;
