package dev.pghush.server.config;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** libpq's connection services: named groups of options in pg_service.conf. */
public final class ServiceFile {
    /** Where builds of libpq look for the system's file, unless PGSYSCONFDIR says. */
    private static final List<String> SYSTEM_FOLDERS =
            List.of("/etc/postgresql-common", "/etc/sysconfig/pgsql", "/etc");

    private ServiceFile() {}

    /**
     * The services by name: the user's, and then the system's.
     *
     * @throws IllegalArgumentException if a file exists and cannot be read
     */
    public static Map<String, Map<String, String>> read(Map<String, String> environment) {
        Stream<Path> own = Destination.variable(environment, "PGSERVICEFILE")
                .map(Path::of)
                .or(() -> Destination.inHome(environment, ".pg_service.conf"))
                .stream();
        Stream<Path> system =
                Destination.variable(environment, "PGSYSCONFDIR").map(List::of).orElse(SYSTEM_FOLDERS).stream()
                        .map(folder -> Path.of(folder, "pg_service.conf"));
        Map<String, Map<String, String>> services = new LinkedHashMap<>();
        Stream.concat(own, system).filter(Files::isRegularFile).forEach(file -> read(file, services));
        return services;
    }

    /** The content of a file with these services. */
    public static String text(Map<String, Map<String, String>> services) {
        StringBuilder text = new StringBuilder();
        services.forEach((name, options) -> {
            text.append('[').append(name).append("]\n");
            options.forEach((option, value) ->
                    text.append(option).append('=').append(value).append('\n'));
        });
        return text.toString();
    }

    /** As in libpq, the first of a repeated service or option counts. */
    private static void read(Path file, Map<String, Map<String, String>> services) {
        Map<String, String> options = new LinkedHashMap<>();
        try {
            for (String line : new String(Files.readAllBytes(file), UTF_8)
                    .replaceFirst("^\\uFEFF", "")
                    .lines()
                    .map(String::strip)
                    .toList()) {
                String[] parts = line.split("=", 2);
                if (line.startsWith("[") && line.contains("]")) {
                    options = new LinkedHashMap<>();
                    services.putIfAbsent(line.substring(1, line.indexOf(']')), options);
                } else if (!line.startsWith("#") && parts.length == 2) {
                    options.putIfAbsent(parts[0], parts[1]);
                }
            }
        } catch (IOException e) {
            throw new IllegalArgumentException("the service file " + file + " cannot be read by this user", e);
        }
    }
}
