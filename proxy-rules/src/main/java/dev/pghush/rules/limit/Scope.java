package dev.pghush.rules.limit;

import dev.pghush.core.policy.SessionIdentity;

/** Whose notices share a limit. */
public enum Scope {
    STATEMENT,
    SESSION,
    USER,
    DATABASE,
    APPLICATION,
    CLIENT,
    GLOBAL;

    /** Whether sessions share a limit of this scope. */
    boolean shared() {
        return this != STATEMENT && this != SESSION;
    }

    /** What the sessions that share a limit have in common. */
    Object key(SessionIdentity who) {
        return switch (this) {
            case USER -> who.user();
            case DATABASE -> who.database();
            case APPLICATION -> who.application();
            case CLIENT -> who.client();
            case GLOBAL, STATEMENT, SESSION -> this;
        };
    }
}
