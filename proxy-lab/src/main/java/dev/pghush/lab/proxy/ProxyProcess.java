package dev.pghush.lab.proxy;

import dev.pghush.lab.os.Child;
import dev.pghush.lab.os.Machine;
import dev.pghush.lab.os.Scratch;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/** pghush in a process of its own, started by the launcher that ships. */
public final class ProxyProcess implements AutoCloseable {
    /** Settings that suppress every notice that may be suppressed, and say so. */
    public static final String DROP_ALL = "rules = [{ name = all, action = drop }]";

    /** Options with which the JVM behaves as in a pod of 128 MiB on a node with 32 cores, and has both its compilers. */
    public static final String SMALL_POD = "-XX:MaxRAM=128m -XX:ActiveProcessorCount=32 -XX:TieredStopAtLevel=4";

    private final Scratch scratch = new Scratch();
    private final int upstreamPort;
    private final Child child;
    private final int port;
    private final Admin admin;

    /** Starts the checkout's build in front of a loopback port, with more settings for the {@code pghush} block. */
    public ProxyProcess(int upstreamPort, String settings) throws IOException {
        this(launcher(Machine.checkout()), upstreamPort, settings, "");
    }

    /** Starts any build, with more options for its JVM. */
    public ProxyProcess(Path launcher, int upstreamPort, String settings, String javaOptions) throws IOException {
        this.upstreamPort = upstreamPort;
        child = new Child(
                List.of(
                        launcher.toString(),
                        "run",
                        "--config",
                        configure(settings).toString()),
                Map.of("JAVA_OPTS", System.getenv().getOrDefault("JAVA_OPTS", "") + " " + javaOptions));
        port = Integer.parseInt(child.awaitOutput("listening on \\S+:(\\d+) ").group(1));
        admin = new Admin(
                Integer.parseInt(child.awaitOutput("http://\\S+:(\\d+)/").group(1)));
    }

    /** The launcher that a checkout builds. */
    public static Path launcher(Path checkout) {
        return checkout.resolve("proxy-server/target/pghush/pghush/bin/pghush");
    }

    /** A configuration file for a proxy on free ports. */
    public static String file(int upstreamPort, String settings) {
        return "pghush {\nlisten.address = 0\nadmin.address = 0\nupstream.address = " + upstreamPort + "\n" + settings
                + "\n}\n";
    }

    /** Rewrites its file. */
    public Path configure(String settings) throws IOException {
        return scratch.write("pghush.conf", file(upstreamPort, settings));
    }

    /** Where clients connect. */
    public int port() {
        return port;
    }

    /** Its admin routes. */
    public Admin admin() {
        return admin;
    }

    /** The process, whose output is the log. */
    public Child process() {
        return child;
    }

    /** The bytes that are alive. The serial collector leaves up to 5% of garbage in place, but for every fourth time. */
    public long liveHeap() throws IOException {
        long least = Long.MAX_VALUE;
        for (int collection = 0; collection < 4; collection++) {
            String histogram = Child.run(
                    Path.of(System.getProperty("java.home"), "bin", "jcmd").toString(),
                    String.valueOf(child.pid()),
                    "GC.class_histogram");
            least = Math.min(least, Long.parseLong(histogram.replaceFirst("(?s).*\\nTotal +\\d+ +(\\d+).*", "$1")));
        }
        return least;
    }

    @Override
    public void close() {
        child.close();
        scratch.close();
    }
}
