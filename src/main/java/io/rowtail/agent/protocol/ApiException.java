package io.rowtail.agent.protocol;

import io.rowtail.RowtailException;

/** An error answer, before the agent has sent it or after the client has received it. */
public final class ApiException extends RowtailException {
    private static final long serialVersionUID = 1L;

    public final ApiError error;

    ApiException(ApiError error, String message) {
        super(message);
        this.error = error;
    }
}
