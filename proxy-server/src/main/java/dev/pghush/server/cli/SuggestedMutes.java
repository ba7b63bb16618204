package dev.pghush.server.cli;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toList;

import dev.pghush.rules.internal.config.ConfigException;
import dev.pghush.rules.internal.tally.SiteRow;
import dev.pghush.rules.internal.tally.SiteSum;
import dev.pghush.rules.internal.text.Printable;
import dev.pghush.server.config.ConfigEdit;
import dev.pghush.server.config.SuggestedRule;
import dev.pghush.server.config.SuggestedRule.Setting;
import dev.pghush.server.report.Report;
import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;

/**
 * The mutes for the sites of a report. A mute silences more than its site, so one for an application's sessions is only
 * offered until the user asks for it.
 */
final class SuggestedMutes {
    /** The application names of links between servers, whose notices only pad the caller's log. */
    private static final List<String> LINKS = List.of("dblink", "postgres_fdw");

    private static final int MAX_NAMED = 5;

    private final Report report;
    private final ConfigEdit file;
    private final boolean asked;
    private final PrintWriter remarks;
    private final Set<String> said = new HashSet<>();

    SuggestedMutes(Report report, ConfigEdit file, boolean asked, PrintWriter remarks) {
        this.report = report;
        this.file = file;
        this.asked = asked;
        this.remarks = remarks;
    }

    /** The mutes to add for a site on a route. {@code isNew} says whether the file has yet to get a rule for it. */
    List<ConfigEdit.Entry> of(SiteSum site, String route, boolean isNew) throws ConfigException {
        boolean links = LINKS.containsAll(values(site.rows(), SiteRow::application));
        if (!asked && !report.remote(route) && !(links && isNew)) {
            return List.of();
        }
        if (report.remote(route)) {
            say("The server is on another machine, so notices cross the network to the proxy before a rule cuts them."
                    + " Only a mute saves that traffic.");
        }
        if (!site.mutable()) {
            if (asked || report.remote(route)) {
                say(TopTable.place(site) + " gets no mute, since none stops a warning or an INFO message.");
            }
            return List.of();
        }
        List<ConfigEdit.Entry> mutes = new ArrayList<>();
        for (List<SiteRow> rows : bySessions(site, route)) {
            if (!helps(rows.get(0), route)) {
                continue;
            }
            ConfigEdit.Entry mute = mute(site, rows, links, route);
            if (asked || (links && isNew)) {
                mutes.add(mute);
            } else if (said.add(mute.rule().name())) {
                remarks.print("`pghush suggest --mute` adds this one:\n"
                        + (file.line(mute) + "\n" + mute.comment()).indent(2));
            }
        }
        return mutes;
    }

    /** One mute for several users and databases would also take each of the users in each of the databases. */
    private static Collection<List<SiteRow>> bySessions(SiteSum site, String route) {
        return site.rows().stream()
                .filter(row -> row.routes().contains(route))
                .collect(groupingBy(row -> List.of(row.user(), row.database()), LinkedHashMap::new, toList()))
                .values();
    }

    private boolean helps(SiteRow row, String route) throws ConfigException {
        String who = AdminCommand.who(row.user(), row.database(), "");
        if (report.mutesFail(route)) {
            say("Mutes do not hold before this upstream, as `pghush top` shows. For " + who + ", run: "
                    + alterRole(row));
            return false;
        } else if ((row.user() + row.database()).matches("(?s).*[*?].*")) {
            say("A mute for " + who + " would read * and ? as wildcards. Instead, run: " + alterRole(row));
            return false;
        }
        Optional<String> own = file.mutedBy(SuggestedRules.example(row, route));
        own.ifPresent(name -> say("The file's mute \"" + name + "\" already covers " + who + "."));
        return own.isEmpty();
    }

    private ConfigEdit.Entry mute(SiteSum site, List<SiteRow> rows, boolean links, String route) {
        SiteRow first = rows.get(0);
        List<String> applications = values(rows, SiteRow::application);
        List<Setting> match = new ArrayList<>();
        // Other clients may send their application's name too late for a mute.
        if (links) {
            match.add(new Setting("application", applications));
        }
        // A caller's log does not say whose sessions its links are.
        if (!first.user().isEmpty()) {
            match.add(new Setting("user", List.of(first.user())));
            match.add(new Setting("database", List.of(first.database())));
        }
        // The name follows from the match, so that a file gets the same mute only once.
        int hash = match.stream().map(Setting::hocon).collect(joining(", ")).hashCode();
        Predicate<SiteRow> fits = row -> (!links || applications.contains(row.application()))
                && (first.user().isEmpty()
                        || (row.user().equals(first.user()) && row.database().equals(first.database())));
        return new ConfigEdit.Entry(
                (links ? "Only links hear %s. This stops it at the server" : "This stops %s at the server")
                                .formatted(TopTable.place(site))
                        + ", with every other NOTICE, LOG and DEBUG message of these sessions.\n"
                        + "None is then counted, or replayed before an error. " + others(site, fits)
                        + (report.pooled(route) && !first.user().isEmpty()
                                ? "\nA pooler stands in between, which may ignore or refuse a mute. This works there too: "
                                        + alterRole(first)
                                : ""),
                new SuggestedRule(
                        "hush-%s-%08x".formatted(links ? "links" : "sessions", hash),
                        match,
                        List.of(new Setting("level", "warning"))));
    }

    private String others(SiteSum site, Predicate<SiteRow> fits) {
        List<String> places = report.sites().stream()
                .filter(other -> !other.site().id().equals(site.site().id()))
                .filter(other -> other.mutable() && other.rows().stream().anyMatch(fits))
                .map(TopTable::place)
                .toList();
        return places.isEmpty()
                ? "So far, they have heard no other site."
                : "It also silences " + places.stream().limit(MAX_NAMED).collect(joining(", "))
                        + (places.size() > MAX_NAMED ? " and " + (places.size() - MAX_NAMED) + " more." : ".");
    }

    private void say(String remark) {
        if (said.add(remark)) {
            remarks.println(Printable.of(remark));
        }
    }

    private static String alterRole(SiteRow row) {
        return Printable.of("ALTER ROLE \"%s\" IN DATABASE \"%s\" SET client_min_messages = warning;"
                .formatted(row.user().replace("\"", "\"\""), row.database().replace("\"", "\"\"")));
    }

    private static List<String> values(List<SiteRow> rows, Function<SiteRow, String> name) {
        return rows.stream().map(name).distinct().sorted().toList();
    }
}
