package dev.pghush.rules.internal.site;

import java.util.HexFormat;

/** A site's id as rules and reports write it. */
public final class SiteIds {
    private SiteIds() {}

    /** Reads one, or throws an {@link IllegalArgumentException} with what is allowed. */
    public static long parse(String text) {
        if (!text.strip().matches("[0-9a-fA-F]{16}")) {
            throw new IllegalArgumentException(
                    "expected a site's id of 16 hexadecimal digits, in quotes, as pghush suggest prints it");
        }
        return HexFormat.fromHexDigitsToLong(text.strip());
    }
}
