package io.rowtail.agent.client;

import io.rowtail.RetriableException;

/** The agent does not answer, or asks for the subscription to be opened again. It keeps what it has recorded. */
public final class AgentUnavailableException extends RetriableException {
    private static final long serialVersionUID = 1L;

    AgentUnavailableException(String message) {
        super(message);
    }
}
