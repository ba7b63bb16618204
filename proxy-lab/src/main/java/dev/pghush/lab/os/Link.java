package dev.pghush.lab.os;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * A shaped link from this process's network namespace to a new one for clients, where 127.0.0.1 leads across the link.
 * So a client reaches the lab's servers at their usual addresses.
 *
 * <p>Neither namespace has a name. The kernel removes each with its last process, and the link with it.
 */
public final class Link implements AutoCloseable {
    /** The address from which the clients come. */
    public static final String CLIENT_ADDRESS = "192.0.2.2";

    private static final String SERVER_ADDRESS = "192.0.2.1";
    private static final String SERVER_END = "server";
    private static final String CLIENT_END = "client";
    private static final Pattern SENT = Pattern.compile("Sent (\\d+) bytes (\\d+) pkt");

    /** What went one way, in Ethernet frames of at most 1,514 bytes, with their headers. */
    public record Traffic(long bytes, long packets) {
        /** What has been added to an earlier count. */
        public Traffic since(Traffic earlier) {
            return new Traffic(bytes - earlier.bytes, packets - earlier.packets);
        }
    }

    private final Child clientNamespace;

    /** Makes the link. This process must have been started by {@link #isolated}. */
    public Link() throws IOException {
        if (Child.run(ip("-oneline", "link", "show", "up")).lines().findAny().isPresent()) {
            throw new IOException("a link is made only in a new network namespace, and this one is in use");
        }
        clientNamespace = new Child(Machine.require("unshare"), "--net", "sh", "-c", "echo ready; exec sleep infinity");
        clientNamespace.awaitOutput("ready");
        Child.run(ip("link", "set", "lo", "up"));
        String pid = String.valueOf(clientNamespace.pid());
        Child.run(ip("link", "add", "name", SERVER_END, "type", "veth", "peer", "name", CLIENT_END, "netns", pid));
        Child.run(raise(SERVER_END, SERVER_ADDRESS));
        runAtClient(raise(CLIENT_END, CLIENT_ADDRESS));
        runAtClient(ip("route", "add", "127.0.0.1", "via", SERVER_ADDRESS));
    }

    /** Why no link can be made here, if there is a reason. */
    public static Optional<String> obstacle() {
        if (!Files.exists(Path.of("/proc/self/ns/net"))) {
            return Optional.of("it needs Linux's network namespaces");
        }
        if (!Machine.root()) {
            return Optional.of("it needs root, to make network namespaces");
        }
        if (Stream.of("ip", "tc", "unshare", "nsenter").map(Machine::find).anyMatch(Optional::isEmpty)) {
            return Optional.of("it needs ip, tc, unshare and nsenter (apt-get install iproute2 util-linux)");
        }
        try {
            Child.run(Machine.require("unshare"), "--net", "true");
            return Optional.empty();
        } catch (IOException refused) {
            return Optional.of("it needs the right to make network namespaces, which root lacks here");
        }
    }

    /** A command that runs in a new network namespace. */
    public static List<String> isolated(String... command) {
        return Stream.concat(Stream.of(Machine.require("unshare"), "--net"), Stream.of(command))
                .toList();
    }

    /** A command that runs at the clients' end. */
    public List<String> atClient(String... command) {
        return Stream.concat(
                        Stream.of(Machine.require("nsenter"), "--net=/proc/" + clientNamespace.pid() + "/ns/net"),
                        Stream.of(command))
                .toList();
    }

    /** Limits each direction to a rate, with a burst of 2 ms and a queue of 20 ms. It adds no delay of its own. */
    public void shape(int megabitsPerSecond) throws IOException {
        Child.run(tokenBucket(SERVER_END, megabitsPerSecond));
        runAtClient(tokenBucket(CLIENT_END, megabitsPerSecond));
    }

    /** What the shaped link has carried to the clients. */
    public Traffic toClient() throws IOException {
        return sent(Child.run(statistics(SERVER_END)));
    }

    /** What the shaped link has carried from the clients. */
    public Traffic fromClient() throws IOException {
        return sent(runAtClient(statistics(CLIENT_END)));
    }

    @Override
    public void close() {
        clientNamespace.close();
    }

    private String runAtClient(String... command) throws IOException {
        return Child.run(atClient(command).toArray(String[]::new));
    }

    /** Without an IPv6 address the link is silent when idle. Without route_localnet it would not carry 127.0.0.1. */
    private static String[] raise(String end, String address) {
        String script = """
                "$1" link set "$2" addrgenmode none || true
                "$1" address add "$3/30" dev "$2"
                echo 1 >"/proc/sys/net/ipv4/conf/$2/route_localnet"
                "$1" link set "$2" up
                """;
        return new String[] {"sh", "-ec", script, "-", Machine.require("ip"), end, address};
    }

    private static String[] ip(String... arguments) {
        return Stream.concat(Stream.of(Machine.require("ip")), Stream.of(arguments))
                .toArray(String[]::new);
    }

    private static String[] tokenBucket(String end, int megabitsPerSecond) {
        String arguments = "qdisc replace dev %s root tbf rate %dmbit burst %d latency 20ms"
                .formatted(end, megabitsPerSecond, megabitsPerSecond * 250);
        return Stream.concat(Stream.of(Machine.require("tc")), Stream.of(arguments.split(" ")))
                .toArray(String[]::new);
    }

    /** The interface would count a large segment as one packet. Its queue counts the frames that a wire would carry. */
    private static String[] statistics(String end) {
        return new String[] {Machine.require("tc"), "-statistics", "qdisc", "show", "dev", end};
    }

    private static Traffic sent(String statistics) throws IOException {
        Matcher found = SENT.matcher(statistics);
        if (!found.find()) {
            throw new IOException("tc gave no counts:\n" + statistics);
        }
        return new Traffic(Long.parseLong(found.group(1)), Long.parseLong(found.group(2)));
    }
}
