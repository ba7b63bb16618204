package dev.pghush.lab.postgres;

import static java.util.Objects.requireNonNull;

import dev.pghush.lab.os.Child;
import dev.pghush.lab.os.Machine;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.slf4j.LoggerFactory;
import org.testcontainers.DockerClientFactory;

/** Picks where PostgreSQL comes from: PGHUSH_PG_BIN, an installation, a container, or the embedded binaries. */
public final class Sources {
    private static final int DEFAULT_MAJOR = 18;
    private static final int OLDEST_MAJOR = 14;

    private Sources() {}

    static Host open() throws IOException {
        Optional<Integer> wanted = variable("PGHUSH_PG_VERSION").map(text -> {
            if (!text.matches("[0-9]{2}")) {
                throw new IllegalArgumentException(
                        "PGHUSH_PG_VERSION is \"" + text + "\"; expected a major version, such as 18");
            }
            return Integer.valueOf(text);
        });
        Optional<Path> named = variable("PGHUSH_PG_BIN").map(bin -> Path.of(bin).toAbsolutePath());
        if (named.isPresent()) {
            if (!fits(named.get(), wanted)) {
                throw new IOException("PGHUSH_PG_BIN names " + named.get() + ", which has no PostgreSQL server"
                        + wanted.map(major -> " " + major).orElse("") + " with dblink that "
                        + (Machine.root() ? "the user nobody" : "this user") + " can run");
            }
            return new LocalHost(named.get());
        }
        Optional<Path> installed =
                installations().filter(bin -> fits(bin, wanted)).findFirst();
        if (installed.isPresent()) {
            return new LocalHost(installed.get());
        }
        int major = wanted.orElse(DEFAULT_MAJOR);
        return dockerAnswers() ? new ContainerHost(major) : new LocalHost(EmbeddedBinaries.bin(major));
    }

    /** The bin folder of an installation that has the server and pgbench. */
    public static Optional<Path> withPgbench() {
        return installations()
                .filter(bin -> Files.isExecutable(bin.resolve("pgbench")) && fits(bin, Optional.empty()))
                .findFirst();
    }

    private static boolean dockerAnswers() {
        // Testcontainers reports at length that there is no Docker, which is no fault here.
        ((ch.qos.logback.classic.Logger) LoggerFactory.getLogger("org.testcontainers"))
                .setLevel(ch.qos.logback.classic.Level.OFF);
        return DockerClientFactory.instance().isDockerAvailable();
    }

    /** The bin folder in PATH, and those of Debian, Red Hat and Homebrew, newest first. */
    private static Stream<Path> installations() {
        Stream<Path> packaged = IntStream.iterate(25, major -> major >= OLDEST_MAJOR, major -> major - 1)
                .boxed()
                .flatMap(major -> Stream.of(
                        "/usr/lib/postgresql/" + major, "/usr/pgsql-" + major, "/opt/homebrew/opt/postgresql@" + major))
                .map(home -> Path.of(home, "bin"));
        return Stream.concat(
                Machine.find("initdb").map(initdb -> requireNonNull(initdb.getParent())).stream(), packaged);
    }

    private static boolean fits(Path bin, Optional<Integer> wanted) {
        if (!Files.isExecutable(bin.resolve("initdb"))) {
            return false;
        }
        try (Stream<Path> files = Files.find(
                bin.toRealPath().resolveSibling("lib"),
                2,
                (file, attributes) -> String.valueOf(file.getFileName()).startsWith("dblink."))) {
            String version = new Child(
                            Machine.unprivileged(bin.resolve("postgres").toString(), "--version"), Map.of())
                    .succeed();
            int major = Integer.parseInt(version.replaceFirst("(?s)\\D*(\\d+).*", "$1"));
            return major >= OLDEST_MAJOR
                    && wanted.orElse(major) == major
                    && files.findAny().isPresent();
        } catch (IOException | UncheckedIOException unusable) {
            return false;
        }
    }

    private static Optional<String> variable(String name) {
        return Optional.ofNullable(System.getenv(name)).filter(value -> !value.isEmpty());
    }
}
