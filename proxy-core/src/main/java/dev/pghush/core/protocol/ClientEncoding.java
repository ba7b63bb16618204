package dev.pghush.core.protocol;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.nio.charset.Charset;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Maps PostgreSQL's encoding names to Java's, for reading notices. What is forwarded is never re-encoded. */
public final class ClientEncoding {
    /** ISO 8859-10 from the byte 0xA0 on. */
    private static final String LATIN6 = "\u00a0ĄĒĢĪĨĶ§ĻĐŠŦŽ\u00adŪŊ°ąēģīĩķ·ļđšŧž―ūŋ"
            + "ĀÁÂÃÄÅÆĮČÉĘËĖÍÎÏÐŅŌÓÔÕÖŨØŲÚÛÜÝÞß"
            + "āáâãäåæįčéęëėíîïðņōóôõöũøųúûüýþĸ";

    /** ISO 8859-14 from the byte 0xA0 on. */
    private static final String LATIN8 = "\u00a0Ḃḃ£ĊċḊ§Ẁ©ẂḋỲ\u00ad®ŸḞḟĠġṀṁ¶ṖẁṗẃṠỳẄẅṡ"
            + "ÀÁÂÃÄÅÆÇÈÉÊËÌÍÎÏŴÑÒÓÔÕÖṪØÙÚÛÜÝŶß"
            + "àáâãäåæçèéêëìíîïŵñòóôõöṫøùúûüýŷÿ";

    /** The signs for which PostgreSQL follows Microsoft's tables, and Java the standard's. */
    private static final Map<Integer, String> EUC_JP_SIGNS = Map.of(
            0xa1bd, "\u2015", 0xa1c1, "\uff5e", 0xa1c2, "\u2225", 0xa1dd, "\uff0d", 0xa1f1, "\uffe0", 0xa1f2, "\uffe1",
            0xa2cc, "\uffe2", 0x8fa2c3, "\uffe4");

    /** The overline and the yen sign, which Shift JIS has in their wide forms. */
    private static final Map<Integer, String> EUC_JIS_2004_SIGNS = Map.of(0xa1b1, "\u203e", 0xa1ef, "\u00a5");

    /** It joined the Korean standard after Java's tables were made. */
    private static final String KOREAN_POSTAL_MARK = "\u327e";

    /** In Japanese EUC, this byte starts a character of the second plane, which has three bytes. */
    private static final int SECOND_PLANE = 0x8f;

    private ClientEncoding() {}

    /** The charset that reads a {@code client_encoding}, named as the server reports it. */
    public static Charset named(String encoding) {
        return switch (encoding) {
            case "LATIN6" -> latin(encoding, LATIN6);
            case "LATIN8" -> latin(encoding, LATIN8);
            case "UHC" -> korean(encoding, "x-windows-949", 0xa2e8);
            case "JOHAB" -> korean(encoding, "x-Johab", 0xd9e8);
            case "EUC_JP" ->
                new AmendedCharset(encoding, java("x-eucJP-Open"), ClientEncoding::eucWidth, EUC_JP_SIGNS::get);
            case "EUC_JIS_2004" -> {
                Charset shiftJis = java("x-SJIS_0213");
                yield new AmendedCharset(
                        encoding, java("EUC-JP"), ClientEncoding::eucWidth, code -> jis2004(code, shiftJis));
            }
            default -> java(javaName(encoding));
        };
    }

    private static String javaName(String encoding) {
        return switch (encoding) {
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
            case "BIG5" -> "x-Big5-Solaris";
            case "GBK" -> "x-mswin-936";
            default -> encoding.replace("WIN", "windows-").replace("ISO_8859_", "ISO-8859-");
        };
    }

    private static Charset java(String name) {
        try {
            return Charset.forName(name);
        } catch (IllegalArgumentException unknown) {
            // Every encoding that PostgreSQL has agrees with this one on ASCII.
            return ISO_8859_1;
        }
    }

    private static Charset latin(String encoding, String upperPart) {
        return new AmendedCharset(
                encoding,
                ISO_8859_1,
                first -> 1,
                code -> code < 0xa0 ? null : String.valueOf(upperPart.charAt(code - 0xa0)));
    }

    private static Charset korean(String encoding, String nearest, int postalMark) {
        return new AmendedCharset(
                encoding, java(nearest), first -> 2, code -> code == postalMark ? KOREAN_POSTAL_MARK : null);
    }

    private static int eucWidth(int first) {
        return first == SECOND_PLANE ? 3 : 2;
    }

    /**
     * Java has the characters of JIS X 0213 only in Shift JIS. Both encodings are arithmetic on a character's plane, row
     * and cell: EUC adds 0xA0 to row and cell, and Shift JIS packs two rows under each first byte.
     */
    private static @Nullable String jis2004(int code, Charset shiftJis) {
        if (EUC_JIS_2004_SIGNS.containsKey(code)) {
            return EUC_JIS_2004_SIGNS.get(code);
        }
        int row = (code >> 8 & 0xff) - 0xa0;
        int cell = (code & 0xff) - 0xa0;
        if (row < 1 || row > 94 || cell < 1 || cell > 94) {
            return null;
        }
        int first;
        if (code >> 16 != SECOND_PLANE) {
            first = (row + (row <= 62 ? 0x101 : 0x181)) / 2;
        } else {
            // The second plane uses only a few rows up to 15, and those from 78 on.
            first = row >= 78 ? (row + 0x19b) / 2 : (row + 0x1df) / 2 - row / 8 * 3;
        }
        int second = row % 2 == 0 ? cell + 0x9e : cell + (cell < 64 ? 0x3f : 0x40);
        return new String(new byte[] {(byte) first, (byte) second}, shiftJis);
    }
}
