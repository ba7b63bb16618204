package dev.pghush.rules.internal.text;

/** Takes passwords out of text that a message quotes. It errs on the side of hiding too much. */
public final class Passwords {
    private Passwords() {}

    /** The text without what may be the password of a URL, or of a connection string. */
    public static String hidden(String text) {
        // Either kind of password may hold what looks like the other, so all from the earlier one on is hidden then.
        return text.replaceFirst("(?is)(://[^/?]*?:)[^/?]*(?:password|pwd|secret)\\s*=.*", "$1...")
                .replaceFirst("(?is)((?:password|pwd|secret)\\s*=).*", "$1...")
                .replaceFirst("(?s)(?<=://).*@", "...@")
                .replaceFirst("(?<![^\\s'\"=])[\\w.%-]++:(?!//)\\S*@", "...@")
                // A URL that was cut off before its @, as by a # in a file.
                .replaceFirst("(?s)(://[^/:@\\[\\s]*+:)(?![0-9]++(?:[/?,'\"\\s]|$)).*", "$1...");
    }
}
