package dev.pghush.core.policy;

/** Who wrote a notice. */
public enum Source {
    /** A user's function or DO block. */
    RAISE,
    /** PostgreSQL itself, or a C extension. */
    SERVER,
    /** The notice does not say, as far as it was seen. */
    UNKNOWN
}
