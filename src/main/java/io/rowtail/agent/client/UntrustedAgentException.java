package io.rowtail.agent.client;

import io.rowtail.RowtailException;

/** The agent's certificate is not trusted, or the trust store cannot be read. */
public final class UntrustedAgentException extends RowtailException {
    private static final long serialVersionUID = 1L;

    UntrustedAgentException(String message, Throwable cause) {
        super(message, cause);
    }
}
