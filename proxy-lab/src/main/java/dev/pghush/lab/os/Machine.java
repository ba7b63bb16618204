package dev.pghush.lab.os;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.BindException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.ThreadLocalRandom;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** What the lab needs to know of the machine. */
public final class Machine {
    private Machine() {}

    /** The root of the checkout. */
    public static Path checkout() {
        return Path.of(System.getProperty("pghush.checkout", "."));
    }

    /** A TCP port on loopback that is free just now, below the range from which outgoing connections take theirs. */
    public static int freePort() {
        while (true) {
            try (ServerSocket socket = new ServerSocket(
                    ThreadLocalRandom.current().nextInt(20_000, 32_000), 1, InetAddress.getLoopbackAddress())) {
                return socket.getLocalPort();
            } catch (BindException taken) {
                // Try another.
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
    }

    /** Finds a program in PATH, or where Debian keeps daemons. */
    public static Optional<Path> find(String program) {
        return Pattern.compile(":")
                .splitAsStream(System.getenv().getOrDefault("PATH", "") + ":/usr/sbin")
                .map(directory -> Path.of(directory, program))
                .filter(Files::isExecutable)
                .findFirst();
    }

    /** The path of a program that must be there. */
    public static String require(String program) {
        return find(program)
                .orElseThrow(() -> new IllegalStateException(program + " is not installed, or not in PATH"))
                .toString();
    }

    /** Whether this process runs as root. */
    public static boolean root() {
        return System.getProperty("user.name").equals("root");
    }

    /** A command that runs as nobody if this process is root. */
    public static List<String> unprivileged(String... command) {
        Stream<String> prefix = root()
                ? Stream.of(require("setpriv"), "--reuid=65534", "--regid=65534", "--clear-groups")
                : Stream.empty();
        return Stream.concat(prefix, Stream.of(command)).toList();
    }

    /** Lets the user of {@link #unprivileged} commands write in a folder. */
    public static void handOver(Path directory) throws IOException {
        if (root()) {
            Files.setAttribute(directory, "unix:uid", 65534);
        }
    }

    /** Waits until a condition holds, for a minute at most. */
    public static void await(String what, Callable<Boolean> condition) {
        org.awaitility.Awaitility.await(what)
                .pollInSameThread()
                .dontCatchUncaughtExceptions()
                .pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(10))
                .atMost(Duration.ofMinutes(1))
                .until(condition);
    }

    /** Whether something accepts connections on a loopback port. */
    public static boolean listening(int port) {
        try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), port)) {
            return socket.isConnected();
        } catch (IOException refused) {
            return false;
        }
    }
}
