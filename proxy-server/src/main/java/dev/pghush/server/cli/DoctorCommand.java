package dev.pghush.server.cli;

import dev.pghush.rules.internal.config.ConfigException;
import dev.pghush.rules.internal.text.Printable;
import dev.pghush.server.config.ConnectionString;
import dev.pghush.server.config.LiveSettings;
import dev.pghush.server.config.RouteSettings;
import dev.pghush.server.doctor.Diagnosis;
import dev.pghush.server.doctor.Doctor;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(name = "doctor", description = "Examine the database and the set-up, read-only.", sortOptions = false)
final class DoctorCommand extends Subcommand {
    @Option(names = "--config", paramLabel = "FILE", description = "The proxy's settings.")
    @Nullable
    Path config;

    @Option(names = "--upstream", paramLabel = "ADDR", description = "The PostgreSQL server, as an address or a URL.")
    @Nullable
    String upstream;

    @Option(
            names = "--url",
            paramLabel = "URL",
            description = "The server and a login (default: the upstream, with PGUSER, PGPASSWORD and PGDATABASE).")
    @Nullable
    String url;

    @Option(names = "--listen", paramLabel = "ADDR", description = "Where the proxy listens, if no file says so.")
    @Nullable
    String listen;

    @Option(
            names = "--route",
            paramLabel = "NAME",
            description = "Only this route of the file (default: each in turn).")
    @Nullable
    String route;

    @Override
    public Integer call() throws ConfigException {
        LiveSettings settings = source(config).load().live();
        List<RouteSettings> routes = route(settings, route).map(List::of).orElse(settings.routes());
        if (url != null && routes.size() > 1) {
            throw wrongUsage("--url names one server, and the file has several routes; say which with --route");
        }
        int status = 0;
        for (RouteSettings each : routes) {
            if (settings.routed()) {
                out().println("Route " + each.name());
            }
            status = Math.max(status, examine(settings, each));
        }
        return status;
    }

    private int examine(LiveSettings settings, RouteSettings one) {
        Doctor doctor;
        try {
            // Even a URL that is a mere address to the proxy names the database to examine.
            boolean inUpstream = url == null
                    && upstream != null
                    && ConnectionString.parse(upstream).isPresent();
            boolean triesProxy = config != null
                    || listen != null
                    || (upstream == null && one.upstream().url() == null);
            doctor = new Doctor(settings, one, inUpstream ? upstream : url, System.getenv(), triesProxy);
        } catch (IllegalArgumentException e) {
            throw wrongUsage("--url: " + e.getMessage());
        }
        List<Diagnosis> diagnoses = doctor.examine();
        for (Diagnosis diagnosis : diagnoses) {
            out().printf("%-8s%s%n", diagnosis.level(), Printable.of(diagnosis.text()));
            if (!diagnosis.cure().isEmpty()) {
                out().println("        cure: " + diagnosis.cure());
            }
        }
        return diagnoses.stream().anyMatch(diagnosis -> diagnosis.level() == Diagnosis.Level.FAIL) ? 1 : 0;
    }
}
