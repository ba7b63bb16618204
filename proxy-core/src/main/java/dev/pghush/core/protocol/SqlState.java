package dev.pghush.core.protocol;

import org.postgresql.util.PSQLState;

/** The conditions under which the proxy itself ends a connection. pgjdbc's list lacks those that only servers raise. */
public enum SqlState {
    CONNECTION_FAILURE(PSQLState.CONNECTION_FAILURE.getState()),
    PROTOCOL_VIOLATION(PSQLState.PROTOCOL_VIOLATION.getState()),
    NOT_AUTHORIZED(PSQLState.INVALID_AUTHORIZATION_SPECIFICATION.getState()),
    NOT_SUPPORTED(PSQLState.NOT_IMPLEMENTED.getState()),
    TOO_MANY_CONNECTIONS("53300"),
    ADMIN_SHUTDOWN("57P01"),
    CANNOT_CONNECT_NOW("57P03");

    private final String code;

    SqlState(String code) {
        this.code = code;
    }

    /** The five characters of the SQLSTATE. */
    public String code() {
        return code;
    }
}
