package io.rowtail.agent.protocol;

/** Why the agent has not done what was asked, which tells a client what to do next. */
public enum ApiError {
    BAD_REQUEST(400),
    UNAUTHORIZED(401),
    /** The token is for another subscription or database. */
    FORBIDDEN(403),
    NOT_FOUND(404),
    /** Another consumer has the subscription. */
    FENCED(409),
    /** The stream cannot go on from where it was. */
    LOST(410),
    TOO_LARGE(413),
    /** The settings, the database or the store need attention. */
    REFUSED(422),
    TOO_MANY(429),
    INTERNAL(500),
    /** Nothing is lost: open the subscription again. */
    RETRY(503);

    public final int httpStatus;

    ApiError(int httpStatus) {
        this.httpStatus = httpStatus;
    }

    public ApiException because(String message) {
        return new ApiException(this, message);
    }
}
