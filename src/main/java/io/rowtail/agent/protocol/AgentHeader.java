package io.rowtail.agent.protocol;

/** The header of every answer of the agent, by which a client tells it from the answer of a proxy. */
public final class AgentHeader {
    public static final String NAME = "Rowtail-Agent";
    public static final String VALUE = "1";

    private AgentHeader() {}
}
