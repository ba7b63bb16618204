package dev.pghush.core.protocol;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.pghush.core.policy.SessionIdentity;
import dev.pghush.core.policy.Severity;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;

/** The packet that opens a session in protocol 3, of any minor version. It is forwarded as it came. */
public final class StartupMessage implements StartupPacket {
    /** PostgreSQL cuts users, databases and application names to this many bytes. */
    private static final int NAME_BYTES = 63;

    private static final Pattern MIN_MESSAGES = Pattern.compile("client[_-]min[_-]messages", Pattern.CASE_INSENSITIVE);

    private static final Pattern MODE =
            Pattern.compile("(?:^|\\s)(?:-c\\s*|--)pghush\\.mode=(\\S*)", Pattern.CASE_INSENSITIVE);

    private final byte[] bytes;

    StartupMessage(byte[] bytes) {
        this.bytes = bytes;
        parameters();
    }

    /** Who the client at this address says that it is. */
    public SessionIdentity identity(InetAddress client) {
        Map<String, String> parameters = parameters();
        String user = name(parameters, "user");
        String database = name(parameters, "database");
        return new SessionIdentity(
                user, database.isEmpty() ? user : database, name(parameters, "application_name"), client);
    }

    /** Whether this opens a physical or a logical replication connection. */
    public boolean replication() {
        String value = parameters().getOrDefault("replication", "0").toLowerCase(Locale.ROOT);
        // PostgreSQL takes any prefix of a boolean that is not ambiguous.
        return !("false".startsWith(value) || "no".startsWith(value) || "off".startsWith(value) || value.equals("0"));
    }

    /** Whether the client asks from the start to get all its notices, by {@code pghush.mode}. */
    public boolean observing() {
        Map<String, String> parameters = parameters();
        String mode = MODE.matcher(parameters.getOrDefault("options", ""))
                .results()
                .reduce((earlier, later) -> later)
                .map(found -> found.group(1))
                .orElse("");
        // As in the server, a parameter of its own beats the options.
        return parameters.getOrDefault("pghush.mode", mode).matches("(?i)observe|off");
    }

    /**
     * This packet with {@code client_min_messages} added, unless the client chose its own or there is no room. It goes
     * into {@code options}, since some proxies pass on nothing else.
     */
    public Optional<StartupMessage> muted(Severity level) {
        Map<String, String> parameters = parameters();
        String options = parameters.get("options");
        if (parameters.keySet().stream().anyMatch(MIN_MESSAGES.asMatchPredicate())
                || (options != null && MIN_MESSAGES.matcher(options).find())) {
            return Optional.empty();
        }
        // It goes first, where a backslash at the end of the client's options cannot escape it.
        parameters.put("options", "-c client_min_messages=" + level.label() + (options == null ? "" : " " + options));
        StringBuilder text = new StringBuilder();
        parameters.forEach(
                (key, value) -> text.append(key).append('\0').append(value).append('\0'));
        int length = 8 + text.append('\0').length();
        if (length > MAX_BYTES) {
            return Optional.empty();
        }
        return Optional.of(new StartupMessage(ByteBuffer.allocate(length)
                .putInt(length)
                .put(bytes, Integer.BYTES, Integer.BYTES)
                .put(text.toString().getBytes(ISO_8859_1))
                .array()));
    }

    /** The packet as it goes on the wire. The caller owns it. */
    public ByteBuf encode() {
        return Unpooled.wrappedBuffer(bytes);
    }

    /**
     * Keys and values with one char for each byte, since their encoding is not known. A session keeps its packet, and
     * the map is several times as large, so it is made anew each time.
     */
    private Map<String, String> parameters() {
        Map<String, String> parameters = new LinkedHashMap<>();
        String text = new String(bytes, 8, bytes.length - 8, ISO_8859_1);
        int at = 0;
        while (at < text.length() && text.charAt(at) != 0) {
            int keyEnd = text.indexOf(0, at);
            int valueEnd = keyEnd < 0 ? -1 : text.indexOf(0, keyEnd + 1);
            if (valueEnd < 0) {
                break;
            }
            parameters.put(text.substring(at, keyEnd), text.substring(keyEnd + 1, valueEnd));
            at = valueEnd + 1;
        }
        if (at != text.length() - 1 || text.charAt(at) != 0) {
            throw new ProtocolException("the start-up packet's parameters are not pairs of terminated strings");
        }
        return parameters;
    }

    private static String name(Map<String, String> parameters, String key) {
        byte[] value = parameters.getOrDefault(key, "").getBytes(ISO_8859_1);
        return new String(value, 0, Math.min(value.length, NAME_BYTES), UTF_8);
    }
}
