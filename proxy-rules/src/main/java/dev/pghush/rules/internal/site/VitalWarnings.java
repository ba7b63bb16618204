package dev.pghush.rules.internal.site;

import java.util.List;

/** The server's warnings that no rule can touch. */
public final class VitalWarnings {
    /** Those of a shutdown and of a crash. */
    public static final List<String> SQLSTATES = List.of("57P01", "57P02");

    private VitalWarnings() {}
}
