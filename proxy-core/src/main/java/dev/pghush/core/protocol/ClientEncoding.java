package dev.pghush.core.protocol;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.nio.charset.Charset;

/** Maps PostgreSQL's encoding names to Java's, for reading notices. What is forwarded is never re-encoded. */
public final class ClientEncoding {
    private ClientEncoding() {}

    /** The charset for a {@code client_encoding} as the server reports it, or the nearest that Java has. */
    public static Charset named(String encoding) {
        String name = switch (encoding) {
            case "UTF8", "UNICODE", "SQL_ASCII" -> "UTF-8";
            case "LATIN5" -> "ISO-8859-9";
            case "LATIN7" -> "ISO-8859-13";
            case "LATIN9" -> "ISO-8859-15";
            case "LATIN10" -> "ISO-8859-16";
            case "WIN866" -> "IBM866";
            case "KOI8R" -> "KOI8-R";
            case "KOI8U" -> "KOI8-U";
            case "SJIS" -> "windows-31j";
            case "SHIFT_JIS_2004" -> "x-SJIS_0213";
            case "EUC_JIS_2004" -> "EUC-JP";
            case "UHC" -> "x-windows-949";
            default -> encoding.replace("WIN", "windows-").replace("ISO_8859_", "ISO-8859-");
        };
        try {
            return Charset.forName(name);
        } catch (IllegalArgumentException unknown) {
            // Every encoding that PostgreSQL has agrees with this one on ASCII.
            return ISO_8859_1;
        }
    }
}
