package dev.pghush.server.doctor;

/**
 * One result of an examination.
 *
 * @param cure what to do about it, or empty
 */
public record Diagnosis(Level level, String text, String cure) {
    /** How much a diagnosis matters. */
    public enum Level {
        OK,
        NOTE,
        WARN,
        FAIL,
        SKIPPED
    }

    static Diagnosis ok(String text) {
        return new Diagnosis(Level.OK, text, "");
    }

    static Diagnosis note(String text, String cure) {
        return new Diagnosis(Level.NOTE, text, cure);
    }

    static Diagnosis warn(String text, String cure) {
        return new Diagnosis(Level.WARN, text, cure);
    }
}
