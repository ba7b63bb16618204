package dev.pghush.server.cli;

import static java.util.stream.Collectors.joining;

import dev.pghush.core.transport.Address;
import dev.pghush.rules.internal.text.Printable;
import dev.pghush.rules.syntax.Words;
import dev.pghush.server.admin.AdminClient;
import dev.pghush.server.config.Addresses;
import dev.pghush.server.report.Fleet;
import dev.pghush.server.report.Missing;
import dev.pghush.server.report.Snapshot;
import dev.pghush.server.run.Secrets;
import java.io.IOException;
import java.nio.file.Path;
import java.security.Security;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** A command that asks running proxies. */
abstract class AdminCommand extends Subcommand {
    private static final Duration TIMEOUT = Duration.ofSeconds(10);

    /** One picture of a live view. */
    interface Screen {
        String draw(Terminal terminal) throws IOException;
    }

    @Option(
            names = "--admin",
            paramLabel = "ADDR",
            split = ",",
            defaultValue = "${env:PGHUSH_ADMIN_ADDRESS:-127.0.0.1:9432}",
            description =
                    "The proxy's admin address (default: ${DEFAULT-VALUE}). Repeat it for replicas. A name stands for all its addresses.")
    List<String> admin = new ArrayList<>();

    @Option(
            names = "--token-file",
            paramLabel = "FILE",
            defaultValue = "${env:PGHUSH_ADMIN_TOKEN_FILE}",
            description = "The file with the admin token, if the proxy has one.")
    @Nullable
    Path tokenFile;

    private @Nullable AdminClient client;

    /**
     * Some parts of the snapshots of the proxies and their peers.
     *
     * @throws IOException if none answers
     */
    Fleet fleet(Snapshot.Part... parts) throws IOException {
        String names = Stream.of(parts).map(Words::of).collect(joining(","));
        Fleet fleet = client().snapshots(addresses(), proxies -> "parts=" + names, proxies -> Long.MAX_VALUE)
                .join();
        if (fleet.snapshots().isEmpty()) {
            throw noAnswer(fleet.missing());
        }
        return fleet;
    }

    AdminClient client() throws IOException {
        if (client == null) {
            // A live view must see the replicas that a name gains.
            Security.setProperty("networkaddress.cache.ttl", "5");
            String token = tokenFile == null ? null : Secrets.readToken(tokenFile);
            client = new AdminClient(() -> token, TIMEOUT);
        }
        return client;
    }

    List<Address.Tcp> addresses() {
        try {
            return admin.stream()
                    .map(each -> Addresses.reachable(Addresses.tcp(each, Addresses.DEFAULT_ADMIN.port())))
                    .toList();
        } catch (IllegalArgumentException e) {
            throw wrongUsage("--admin: " + e.getMessage());
        }
    }

    /** Redraws the terminal each second, until the output is closed. */
    void live(Screen screen) throws IOException, InterruptedException {
        while (!out().checkError()) {
            out().print(screen.draw(Terminal.measure()));
            out().flush();
            Thread.sleep(1000);
        }
    }

    void checkLimit(int limit, int most) {
        if (limit < 1 || limit > most) {
            throw wrongUsage("--limit is a whole number from 1 to " + most);
        }
    }

    /** A line for each replica that is left out. */
    static String leftOut(List<Missing> missing) {
        return missing.stream()
                .map(each -> Printable.of("Left out " + each.address() + ": " + each.reason()) + "\n")
                .collect(joining());
    }

    static IOException noAnswer(List<Missing> missing) {
        String reasons = missing.stream()
                .map(each -> each.address() + ": " + each.reason())
                .collect(joining("; "));
        return new IOException(reasons
                + (reasons.contains("admin token")
                        ? "; give the right file with --token-file"
                        : reasons.contains("no proxy answers")
                                ? "; start one with `pghush run`, or name it with --admin"
                                : reasons.contains("not the admin address") ? "; name that with --admin" : ""));
    }

    /** A session's user, database and application. */
    static String who(String user, String database, String application) {
        return (user.isEmpty() && database.isEmpty() ? "unknown user" : user + "@" + database)
                + (application.isEmpty() ? "" : " (" + application + ")");
    }
}
