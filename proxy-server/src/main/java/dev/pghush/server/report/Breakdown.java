package dev.pghush.server.report;

import static java.util.Comparator.comparingLong;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toMap;

import dev.pghush.core.internal.traffic.NamedRow;
import dev.pghush.core.internal.traffic.StatementRow;
import dev.pghush.core.internal.traffic.TrafficReport;
import dev.pghush.rules.internal.tally.SiteSum;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Where the bytes of a fleet went: its replicas' tables merged, with the projections, the notices' sites and the findings. */
public final class Breakdown {
    final Fleet fleet;
    final Report report;
    final TrafficReport traffic;

    private final Map<String, Double> monthlyGbByRow = new HashMap<>();
    private final Map<Account, Double> monthlyGbByAccount = new HashMap<>();
    private final Map<List<String>, List<SiteSum>> sitesByStatement = new HashMap<>();
    private final List<Statements.Application> applications = new ArrayList<>();
    private final Map<String, List<Finding>> findingsByRow = new HashMap<>();
    private double monthlyGb;

    /** The snapshots must have their sites and their statements. */
    public Breakdown(Fleet fleet) {
        this.fleet = fleet;
        report = Report.of(fleet);
        List<TrafficReport> parts =
                fleet.snapshots().stream().map(this::project).toList();
        traffic = TrafficReport.merge(parts);
        for (SiteSum site : report.sites()) {
            site.rows().stream()
                    .flatMap(row -> row.statementIds().stream().map(id -> List.of(id, row.user(), row.database())))
                    .distinct()
                    .forEach(key -> sitesByStatement
                            .computeIfAbsent(key, any -> new ArrayList<>())
                            .add(site));
        }
        Map<Account, List<StatementRow>> statements = rows().stream().collect(groupingBy(Account::of));
        Map<Account, NamedRow> startups = traffic.startups().rows().stream().collect(toMap(Account::of, row -> row));
        for (Account who : monthlyGbByAccount.keySet()) {
            applications.add(application(who, statements.getOrDefault(who, List.of()), startups.get(who)));
        }
        applications.sort(comparingLong((Statements.Application each) -> -each.bytes())
                .thenComparing(each -> each.account().toString()));
    }

    /** The totals of all replicas. */
    public TrafficReport.Totals totals() {
        return traffic.totals();
    }

    /** A row for each statement, route, user, database and application, the largest first. */
    public List<StatementRow> rows() {
        return traffic.statements().rows();
    }

    /** Who sent the notices. */
    public Report notices() {
        return report;
    }

    /** The replicas whose statements are not known, and why. */
    public List<Missing> unseen() {
        return Stream.concat(fleet.missing().stream(), uncounted().stream()).toList();
    }

    List<Missing> uncounted() {
        return fleet.replicas().stream()
                .filter(each -> !each.countsStatements())
                .map(each -> new Missing(each.name(), "it has traffic.enabled = false, or is older than 0.3.0"))
                .toList();
    }

    List<Statements.Application> applications() {
        return applications;
    }

    /** The sites that a statement's notices came from, the largest first. */
    List<SiteSum> sites(StatementRow row) {
        return row.parts().notice() == 0
                ? List.of()
                : sitesByStatement.getOrDefault(List.of(row.id(), row.user(), row.database()), List.of());
    }

    List<Finding> findings(StatementRow row) {
        return findingsByRow.getOrDefault(row.key(), List.of());
    }

    double monthlyGb() {
        return monthlyGb;
    }

    double monthlyGb(StatementRow row) {
        return monthlyGbByRow.getOrDefault(row.key(), 0.0);
    }

    /** Each replica is projected from its own time, so that a restart does not distort the sum. Returns its tables. */
    private TrafficReport project(Snapshot snapshot) {
        TrafficReport counted = snapshot.replica().countsStatements()
                ? snapshot.traffic().report()
                : TrafficReport.unlisted(snapshot.replica().traffic().allUpstreamBytes());
        double perByte = snapshot.monthlyGbPerByte();
        monthlyGb += perByte * counted.totals().bytes();
        for (StatementRow row : counted.statements().rows()) {
            monthlyGbByRow.merge(row.key(), perByte * row.bytes(), Double::sum);
            monthlyGbByAccount.merge(Account.of(row), perByte * row.bytes(), Double::sum);
        }
        counted.startups()
                .rows()
                .forEach(row -> monthlyGbByAccount.merge(Account.of(row), perByte * row.bytes(), Double::sum));
        return counted;
    }

    private Statements.Application application(
            Account who, List<StatementRow> statements, @Nullable NamedRow startups) {
        long sessions = startups == null ? 0 : startups.count();
        long startupBytes = startups == null ? 0 : startups.bytes();
        long bytes = startupBytes
                + statements.stream().mapToLong(StatementRow::bytes).sum();
        double gb = monthlyGbByAccount.getOrDefault(who, 0.0);
        List<Finding> findings = new ArrayList<>();
        for (Waste.Saving saving : Waste.of(statements, sessions, startupBytes, totals().bytes(), this::sites)) {
            StatementRow row = saving.of();
            double savedGb = saving.bytes() * (row == null ? gb / bytes : monthlyGb(row) / row.bytes());
            Finding finding = new Finding(
                    saving.kind(),
                    saving.text(),
                    saving.bytes(),
                    savedGb,
                    savedGb * report.costPerGb(),
                    row == null ? "" : row.id(),
                    row == null ? "" : row.statement(),
                    who.route(),
                    who.user(),
                    who.database(),
                    who.application());
            (row == null ? findings : findingsByRow.computeIfAbsent(row.key(), any -> new ArrayList<>())).add(finding);
        }
        return new Statements.Application(
                who.application(),
                who.route(),
                who.user(),
                who.database(),
                sessions,
                statements.stream().mapToLong(StatementRow::calls).sum(),
                bytes,
                startupBytes,
                gb,
                gb * report.costPerGb(),
                findings);
    }
}
