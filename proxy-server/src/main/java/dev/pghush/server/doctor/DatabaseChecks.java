package dev.pghush.server.doctor;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What can be learnt from the catalogs of the database that a connection is to. */
final class DatabaseChecks {
    private static final int MAX_FUNCTIONS = 25;

    private interface Check {
        List<Finding> run() throws SQLException;
    }

    private final Connection connection;

    DatabaseChecks(Connection connection) {
        this.connection = connection;
    }

    /** {@code proxyAddress} is the proxy's as the server sees it, or null if that is a Unix socket. */
    List<Finding> all(@Nullable String proxyAddress) {
        return Stream.of(
                        attempt("pg_hba.conf", () -> trust(proxyAddress)),
                        attempt("the message levels", this::levels),
                        attempt("the extensions", this::links),
                        attempt("the functions", this::loops),
                        attempt("update_process_title", this::processTitle))
                .flatMap(List::stream)
                .toList();
    }

    static Finding processTitle(String version, boolean enabled) {
        return enabled && version.matches("(?i).*(visual c\\+\\+|msvc|mingw|windows).*")
                ? Finding.warn(
                        "update_process_title is on, on Windows, where it has been measured to cut throughput to a third",
                        "ALTER SYSTEM SET update_process_title = off; SELECT pg_reload_conf();")
                : Finding.ok("update_process_title is off, or cheap on this system");
    }

    private List<Finding> processTitle() throws SQLException {
        List<String> row = rows("select version(), current_setting('update_process_title')")
                .get(0);
        return List.of(processTitle(row.get(0), row.get(1).equals("on")));
    }

    private List<Finding> trust(@Nullable String proxyAddress) throws SQLException {
        String sql = """
                select line_number, array_to_string(user_name, ','), array_to_string(database, ',')
                from pg_hba_file_rules, cast(? as inet) as proxy
                where auth_method = 'trust' and case
                  when proxy is null or type = 'local' then proxy is null and type = 'local'
                  when netmask is null then address in ('all', 'samehost', 'samenet', 'localhost')
                  when family(proxy) = family(address::inet) then host(proxy & netmask::inet) = host(address::inet & netmask::inet)
                end order by 1""";
        String from = requireNonNullElse(proxyAddress, "a Unix socket");
        return orOk(
                "no trust line in pg_hba.conf matches the proxy's address (" + from + ")",
                rows(sql, proxyAddress).stream()
                        .map(
                                row -> Finding.warn(
                                        "pg_hba.conf line %s trusts the proxy's address (%s) for user %s in database %s"
                                                .formatted(row.get(0), from, row.get(1), row.get(2)),
                                        "change trust to scram-sha-256; until then only auth.passwordless-clients keeps strangers out")));
    }

    private List<Finding> levels() throws SQLException {
        String sql = """
                select name, reset_val, 'this connection' from pg_settings where name in ('client_min_messages', 'log_min_messages')
                union all
                select split_part(item, '=', 1), split_part(item, '=', 2),
                  concat_ws(' in ', coalesce('role ' || rolname, 'every role'), 'database ' || datname)
                from pg_db_role_setting cross join unnest(setconfig) as item
                left join pg_roles r on r.oid = setrole left join pg_database d on d.oid = setdatabase
                where item ~ '^(client|log)_min_messages='""";
        return rows(sql).stream()
                .map(row -> level(row.get(0), row.get(1).toLowerCase(Locale.ROOT), row.get(2)))
                .toList();
    }

    private static Finding level(String name, String value, String scope) {
        String text = name + " is " + value + " for " + scope;
        if (name.equals("log_min_messages")) {
            return value.matches("debug.*|info|notice")
                    ? Finding.warn(
                            text + ", so each notice is also written to the server's log, where no proxy can stop it",
                            "set log_min_messages = warning")
                    : Finding.ok(text);
        } else if (value.matches("debug.*|log")) {
            return Finding.warn(
                    text + ", which sends clients the server's own chatter", "set client_min_messages = notice");
        }
        return value.equals("error")
                ? Finding.warn(
                        text + ", which hides the server's warnings",
                        "set client_min_messages = warning, and let a rule take the noisy ones")
                : Finding.ok(text);
    }

    private List<Finding> links() throws SQLException {
        return orOk(
                "neither dblink nor postgres_fdw is installed in this database",
                rows("select extname from pg_extension where extname in ('dblink', 'postgres_fdw') order by 1").stream()
                        .map(
                                row -> new Finding(
                                        Finding.Level.NOTE,
                                        row.get(0)
                                                + " is in use, and the notices of its remote servers end up in this server's log",
                                        "point its connections at a pghush beside each remote server; see config/dblink.conf")));
    }

    private List<Finding> loops() throws SQLException {
        String sql = """
                select p.oid::regprocedure, prosrc from pg_proc p join pg_language l on l.oid = prolang
                where lanname = 'plpgsql' and prosrc ~* 'loop.*raise' order by proname""";
        List<Finding> found = rows(sql).stream()
                .flatMap(row -> Stream.of(LoopRaises.lines(row.get(1)))
                        .filter(lines -> !lines.isEmpty())
                        .map(lines -> Finding.warn(
                                row.get(0) + " raises a notice inside a loop, at line "
                                        + lines.stream().map(String::valueOf).collect(joining(", ")),
                                "make it RAISE DEBUG or move it behind the loop; `pghush top` shows what it costs")))
                .toList();
        Stream<Finding> more = Stream.of(found.size() - MAX_FUNCTIONS)
                .filter(rest -> rest > 0)
                .map(rest -> Finding.warn("so do " + rest + " more functions", ""));
        return orOk(
                "no PL/pgSQL function in this database raises a notice inside a loop",
                Stream.concat(found.stream().limit(MAX_FUNCTIONS), more));
    }

    private static List<Finding> orOk(String otherwise, Stream<Finding> findings) {
        List<Finding> found = findings.toList();
        return found.isEmpty() ? List.of(Finding.ok(otherwise)) : found;
    }

    private static List<Finding> attempt(String subject, Check check) {
        try {
            return check.run();
        } catch (SQLException e) {
            return List.of(new Finding(
                    Finding.Level.SKIPPED,
                    "skipped " + subject + ": " + Doctor.firstLine(e),
                    "42501".equals(e.getSQLState()) ? "run it as a superuser to check this" : ""));
        }
    }

    private List<List<String>> rows(String sql, @Nullable String... parameters) throws SQLException {
        try (PreparedStatement statement = connection.prepareStatement(sql)) {
            for (int i = 0; i < parameters.length; i++) {
                statement.setString(i + 1, parameters[i]);
            }
            List<List<String>> rows = new ArrayList<>();
            try (ResultSet result = statement.executeQuery()) {
                while (result.next()) {
                    List<String> row = new ArrayList<>();
                    for (int column = 1; column <= result.getMetaData().getColumnCount(); column++) {
                        row.add(result.getString(column));
                    }
                    rows.add(row);
                }
            }
            return rows;
        }
    }
}
