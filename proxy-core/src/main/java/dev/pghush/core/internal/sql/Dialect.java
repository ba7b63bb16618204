package dev.pghush.core.internal.sql;

/**
 * The settings of a session that decide where a string ends.
 *
 * @param backslashEscapes whether {@code standard_conforming_strings} is off
 * @param encoding the {@code client_encoding}, named as the server reports it
 */
public record Dialect(boolean backslashEscapes, String encoding) {
    /** What nearly every session has. */
    public static final Dialect USUAL = new Dialect(false, "UTF8");

    /** Whether the second byte of a character can look like ASCII, and so like a backslash. */
    boolean hidesAscii() {
        return switch (encoding) {
            case "SJIS", "SHIFT_JIS_2004", "BIG5", "GBK", "GB18030", "UHC", "JOHAB" -> true;
            default -> false;
        };
    }

    /** In such an encoding, whether a byte outside ASCII is followed by a second. Shift JIS has katakana of one byte. */
    boolean leads(byte first) {
        return (first & 0xff) < 0xa1
                || (first & 0xff) > 0xdf
                || !(encoding.equals("SJIS") || encoding.equals("SHIFT_JIS_2004"));
    }
}
