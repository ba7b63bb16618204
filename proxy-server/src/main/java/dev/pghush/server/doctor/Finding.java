package dev.pghush.server.doctor;

/**
 * One result of an examination.
 *
 * @param cure what to do about it, or empty
 */
public record Finding(Level level, String text, String cure) {
    /** How much a finding matters. */
    public enum Level {
        OK,
        NOTE,
        WARN,
        FAIL,
        SKIPPED
    }

    static Finding ok(String text) {
        return new Finding(Level.OK, text, "");
    }

    static Finding note(String text, String cure) {
        return new Finding(Level.NOTE, text, cure);
    }

    static Finding warn(String text, String cure) {
        return new Finding(Level.WARN, text, cure);
    }
}
