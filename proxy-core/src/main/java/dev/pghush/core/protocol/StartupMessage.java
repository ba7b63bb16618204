package dev.pghush.core.protocol;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.pghush.core.internal.protocol.StartupParameters;
import dev.pghush.core.policy.SessionIdentity;
import dev.pghush.core.policy.Severity;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.net.InetAddress;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;

/** The packet that opens a session in protocol 3, of any minor version. It is forwarded as it came. */
public final class StartupMessage implements StartupPacket {
    /** PostgreSQL cuts users, databases and application names to this many bytes. */
    private static final int NAME_BYTES = 63;

    private static final Pattern MIN_MESSAGES = Pattern.compile("client[_-]min[_-]messages", Pattern.CASE_INSENSITIVE);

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
        return parsed().mode().orElse("").matches("(?i)observe|off");
    }

    /**
     * This packet with {@code client_min_messages} added, unless the client chose its own or there is no room. It goes
     * into {@code options}, since some proxies pass on nothing else.
     */
    public Optional<StartupMessage> muted(Severity level) {
        StartupParameters parsed = parsed();
        Map<String, String> parameters = parsed.values();
        String options = parameters.get("options");
        if (parameters.keySet().stream().anyMatch(MIN_MESSAGES.asMatchPredicate())
                || (options != null && MIN_MESSAGES.matcher(options).find())) {
            return Optional.empty();
        }
        // It goes first, where a backslash at the end of the client's options cannot escape it.
        parameters.put("options", "-c client_min_messages=" + level.label() + (options == null ? "" : " " + options));
        byte[] packet = parsed.packet();
        return packet.length > MAX_BYTES ? Optional.empty() : Optional.of(new StartupMessage(packet));
    }

    /** The packet as it goes on the wire. The caller owns it. */
    public ByteBuf encode() {
        return Unpooled.wrappedBuffer(bytes);
    }

    /** A session keeps its packet, and the parameters take several times as much, so they are read anew each time. */
    private StartupParameters parsed() {
        return StartupParameters.of(bytes)
                .orElseThrow(() ->
                        new ProtocolException("the start-up packet's parameters are not pairs of terminated strings"));
    }

    private Map<String, String> parameters() {
        return parsed().values();
    }

    private static String name(Map<String, String> parameters, String key) {
        byte[] value = parameters.getOrDefault(key, "").getBytes(ISO_8859_1);
        return new String(value, 0, Math.min(value.length, NAME_BYTES), UTF_8);
    }
}
