package dev.pghush.core.internal.protocol;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.nio.ByteBuffer;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The parameters of a start-up packet.
 *
 * @param values with one char for each byte, since their encoding is not known
 */
public record StartupParameters(int version, Map<String, String> values) {
    private static final String OPTIONS = "options";

    private static final String MODE = "pghush.mode";

    /** In the options, a backslash makes the next character part of the word. */
    private static final String LETTERS = "(?:[^\\s\\\\]++|\\\\.?)";

    /** The proxy's own option, or else one word, so that nothing within a word is taken for the option. */
    private static final Pattern OPTION = Pattern.compile(
            "(?:-c\\s*+|--)(?i:pghush\\.mode)=(?<mode>" + LETTERS + "*+)\\s*+|" + LETTERS + "++", Pattern.DOTALL);

    /** Reads a whole packet. It gives nothing if that does not hold pairs of terminated strings. */
    public static Optional<StartupParameters> of(byte[] packet) {
        Map<String, String> values = new LinkedHashMap<>();
        String text = new String(packet, 8, packet.length - 8, ISO_8859_1);
        int at = 0;
        while (at < text.length() && text.charAt(at) != 0) {
            int keyEnd = text.indexOf(0, at);
            int valueEnd = keyEnd < 0 ? -1 : text.indexOf(0, keyEnd + 1);
            if (valueEnd < 0) {
                break;
            }
            values.put(text.substring(at, keyEnd), text.substring(keyEnd + 1, valueEnd));
            at = valueEnd + 1;
        }
        return at == text.length() - 1 && text.charAt(at) == 0
                ? Optional.of(new StartupParameters(ByteBuffer.wrap(packet).getInt(Integer.BYTES), values))
                : Optional.empty();
    }

    /** The value of {@code pghush.mode}. As in the server, a parameter of its own beats the options. */
    public Optional<String> mode() {
        String mode = null;
        for (Matcher option = OPTION.matcher(values.getOrDefault(OPTIONS, "")); option.find(); ) {
            mode = option.group("mode") == null ? mode : option.group("mode");
        }
        return Optional.ofNullable(values.getOrDefault(MODE, mode));
    }

    /** These without {@code pghush.mode}. A pooler may refuse even empty options, so none are left behind. */
    public StartupParameters withoutMode() {
        String options = OPTION.matcher(values.getOrDefault(OPTIONS, ""))
                .replaceAll(option -> option.group(1) == null ? "$0" : "");
        Map<String, String> rest = new LinkedHashMap<>(values);
        rest.remove(MODE);
        rest.compute(OPTIONS, (key, old) -> options.isBlank() ? null : options);
        return new StartupParameters(version, rest);
    }

    /** The whole packet. */
    public byte[] packet() {
        StringBuilder text = new StringBuilder();
        values.forEach(
                (key, value) -> text.append(key).append('\0').append(value).append('\0'));
        int length = 8 + text.append('\0').length();
        return ByteBuffer.allocate(length)
                .putInt(length)
                .putInt(version)
                .put(text.toString().getBytes(ISO_8859_1))
                .array();
    }
}
