package dev.pghush.lab.proxy;

import dev.pghush.lab.os.Child;
import dev.pghush.lab.os.Machine;
import dev.pghush.lab.postgres.Sources;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The image's runtime, made by the image's own scripts in a folder of this machine. */
public final class Image {
    private static final String NO_JDK = "it needs a JDK 25, in /usr/lib/jvm or named by PGHUSH_IMAGE_JDK";
    private static final String NO_SERVER = "it needs an installed PostgreSQL with pgbench, to train on";
    private static final Pattern VERSION = Pattern.compile("JAVA_VERSION=\"25\\b");

    private Image() {}

    /** Why it cannot be made here, if there is a reason. */
    public static Optional<String> obstacle() throws IOException {
        if (!System.getProperty("os.name").equals("Linux")) {
            return Optional.of("it needs Linux");
        }
        if (jdk().isEmpty()) {
            return Optional.of(NO_JDK);
        }
        return Sources.withPgbench().isEmpty() ? Optional.of(NO_SERVER) : Optional.empty();
    }

    /** A JDK of the version that the Dockerfile uses. */
    public static Optional<Path> jdk() throws IOException {
        String named = System.getenv().getOrDefault("PGHUSH_IMAGE_JDK", "");
        if (!named.isEmpty()) {
            return Optional.of(Path.of(named).toAbsolutePath());
        }
        Path installed = Path.of("/usr/lib/jvm");
        if (!Files.isDirectory(installed)) {
            return Optional.empty();
        }
        try (Stream<Path> homes = Files.list(installed)) {
            for (Path home : homes.sorted().toList()) {
                Path release = home.resolve("release");
                if (Files.isExecutable(home.resolve("bin/jlink"))
                        && Files.exists(release)
                        && VERSION.matcher(Files.readString(release)).find()) {
                    return Optional.of(home);
                }
            }
        }
        return Optional.empty();
    }

    /** Assembles it from the checkout's archive, trains it, and returns its launcher. */
    public static Path assemble(Path home) throws IOException {
        Path jdk = jdk().orElseThrow(() -> new IOException("the image cannot be made: " + NO_JDK));
        Path programs =
                Sources.withPgbench().orElseThrow(() -> new IOException("the image cannot be made: " + NO_SERVER));
        new Child(
                        List.of(
                                Machine.checkout()
                                        .resolve("deploy/image/assemble")
                                        .toString(),
                                Machine.checkout()
                                        .resolve("proxy-server/target/pghush.tar.gz")
                                        .toString(),
                                home.toString()),
                        Map.of("PATH", jdk.resolve("bin") + ":" + programs + ":" + System.getenv("PATH")))
                .succeed();
        return home.resolve("bin/pghush");
    }
}
