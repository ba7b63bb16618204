package dev.pghush.lab.bench;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;

/**
 * What a proxy costs apart from its work.
 *
 * @param anonymousBytes the resident bytes that no file backs, or 0 where the system does not tell
 */
record Footprint(String route, long startMillis, long residentBytes, long anonymousBytes, double idleCpuPercent) {
    private static final Duration IDLE = Duration.ofSeconds(3);

    static Footprint measure(Route route, Load load) throws Exception {
        System.err.println("footprint of " + route.name());
        long start = System.nanoTime();
        try (Route.Running running = route.start().call()) {
            long startMillis = NANOSECONDS.toMillis(System.nanoTime() - start);
            for (int i = 0; i < 3; i++) {
                load.exercise(running.port());
            }
            long resident = requireNonNull(running.process()).residentBytes(false);
            long anonymous = Files.exists(Path.of("/proc/self/status"))
                    ? requireNonNull(running.process()).anonymousBytes()
                    : 0;
            long cpu = running.cpuNanos();
            Thread.sleep(IDLE.toMillis());
            return new Footprint(
                    route.name(),
                    startMillis,
                    resident,
                    anonymous,
                    100.0 * Math.max(0, running.cpuNanos() - cpu) / IDLE.toNanos());
        }
    }
}
