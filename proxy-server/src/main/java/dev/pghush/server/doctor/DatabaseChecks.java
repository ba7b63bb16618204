package dev.pghush.server.doctor;

import static java.util.Objects.requireNonNullElse;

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
    private interface Check {
        List<Diagnosis> run() throws SQLException;
    }

    private final Connection connection;

    DatabaseChecks(Connection connection) {
        this.connection = connection;
    }

    /** {@code proxyAddress} is the proxy's as the server sees it, or null if that is a Unix socket. */
    List<Diagnosis> all(@Nullable String proxyAddress) {
        return Stream.of(
                        attempt("pg_hba.conf", () -> logins(proxyAddress)),
                        attempt("the message levels", this::levels),
                        attempt("the extensions", this::links),
                        attempt("the functions", this::sources),
                        attempt("update_process_title", this::processTitle))
                .flatMap(List::stream)
                .toList();
    }

    static Diagnosis processTitle(String version, boolean enabled) {
        return enabled && version.matches("(?i).*(visual c\\+\\+|msvc|mingw|windows).*")
                ? Diagnosis.warn(
                        "update_process_title is on, on Windows, where it has been measured to cut throughput to a third",
                        "ALTER SYSTEM SET update_process_title = off; SELECT pg_reload_conf();")
                : Diagnosis.ok("update_process_title is off, or cheap on this system");
    }

    private List<Diagnosis> processTitle() throws SQLException {
        List<String> row = rows("select version(), current_setting('update_process_title')")
                .get(0);
        return List.of(processTitle(row.get(0), row.get(1).equals("on")));
    }

    /** The lines of pg_hba.conf that go by who connects to the server, which is now the proxy. */
    private List<Diagnosis> logins(@Nullable String proxyAddress) throws SQLException {
        String sql = """
                select line_number, array_to_string(user_name, ','), array_to_string(database, ','), auth_method
                from pg_hba_file_rules, cast(? as inet) as proxy
                where (auth_method in ('trust', 'peer', 'ident', 'cert') or options::text like '%clientcert=%') and case
                  when proxy is null or type = 'local' then proxy is null and type = 'local'
                  when netmask is null then address in ('all', 'samehost', 'samenet', 'localhost')
                  when family(proxy) = family(address::inet) then host(proxy & netmask::inet) = host(address::inet & netmask::inet)
                end order by 1""";
        String from = "the proxy's address (" + requireNonNullElse(proxyAddress, "a Unix socket") + ")";
        return orOk(
                "no trust, peer, ident or cert line in pg_hba.conf matches " + from,
                rows(sql, proxyAddress).stream()
                        .map(row -> login(
                                "pg_hba.conf line " + row.get(0),
                                row.get(3),
                                "%s for user %s in database %s".formatted(from, row.get(1), row.get(2)))));
    }

    private static Diagnosis login(String line, String method, String whom) {
        return switch (method) {
            case "trust" ->
                Diagnosis.warn(
                        line + " trusts " + whom,
                        "change trust to scram-sha-256; until then only auth.passwordless-clients keeps strangers out");
            case "peer", "ident" ->
                Diagnosis.warn(
                        "%s uses %s for %s, so it checks the proxy's system user and not the client's"
                                .formatted(line, method, whom),
                        "put a scram-sha-256 line for the proxy's clients above it");
            default ->
                Diagnosis.warn(
                        "%s asks %s for a certificate, so it checks the proxy's cert and not the client's"
                                .formatted(line, whom),
                        "ask for a password too, with scram-sha-256, and let listen.tls.client-ca check the clients' certificates");
        };
    }

    private List<Diagnosis> levels() throws SQLException {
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

    private static Diagnosis level(String name, String value, String scope) {
        String text = name + " is " + value + " for " + scope;
        if (name.equals("log_min_messages")) {
            return value.matches("debug.*|info|notice")
                    ? Diagnosis.warn(
                            text + ", so each notice is also written to the server's log, where no proxy can stop it",
                            "set log_min_messages = warning")
                    : Diagnosis.ok(text);
        } else if (value.matches("debug.*|log")) {
            return Diagnosis.warn(
                    text + ", which sends clients the server's own chatter", "set client_min_messages = notice");
        }
        return value.equals("error")
                ? Diagnosis.warn(
                        text + ", which hides the server's warnings",
                        "set client_min_messages = warning, and let a rule take the noisy ones")
                : Diagnosis.ok(text);
    }

    private List<Diagnosis> links() throws SQLException {
        return orOk(
                "neither dblink nor postgres_fdw is installed in this database",
                rows("select extname from pg_extension where extname in ('dblink', 'postgres_fdw') order by 1").stream()
                        .map(
                                row -> Diagnosis.note(
                                        row.get(0)
                                                + " is in use, and the notices of its remote servers end up in this server's log",
                                        "point its connections at a pghush beside each remote server; see config/dblink.conf")));
    }

    private List<Diagnosis> sources() throws SQLException {
        String routines = """
                select p.oid::regprocedure, nspname, proname, coalesce(extname, ''), lanname,
                  -- A body in BEGIN ATOMIC is kept parsed, and not as text.
                  case when prosrc = '' then pg_get_functiondef(p.oid) else prosrc end
                from pg_proc p join pg_language l on l.oid = prolang join pg_namespace n on n.oid = pronamespace
                left join pg_depend d on classid = 'pg_proc'::regclass and objid = p.oid and deptype = 'e'
                left join pg_extension e on e.oid = refobjid
                where lanname not in ('internal', 'c') and nspname not in ('pg_catalog', 'information_schema')
                order by proname, nspname""";
        // Each partition has a copy of its table's trigger, which depends on the original.
        String triggers = """
                select tgname, tgrelid::regclass, tgfoid::regprocedure from pg_trigger t
                where tgtype & 1 = 1 and tgenabled <> 'D' and not tgisinternal and not exists (
                  select from pg_depend where (classid, objid, deptype) in (
                    ('pg_class'::regclass, tgrelid, 'e'), ('pg_trigger'::regclass, t.oid, 'P')))
                order by tgrelid::regclass::text, tgname""";
        return new NoticeSources(rows(routines).stream()
                        .map(row -> new NoticeSources.Routine(
                                row.get(0),
                                row.get(1),
                                row.get(2),
                                row.get(3),
                                FunctionBody.of(row.get(4), row.get(5))))
                        .toList())
                .diagnoses(rows(triggers).stream()
                        .map(row -> new NoticeSources.Trigger(row.get(0), row.get(1), row.get(2)))
                        .toList());
    }

    private static List<Diagnosis> orOk(String otherwise, Stream<Diagnosis> diagnoses) {
        List<Diagnosis> found = diagnoses.toList();
        return found.isEmpty() ? List.of(Diagnosis.ok(otherwise)) : found;
    }

    private static List<Diagnosis> attempt(String subject, Check check) {
        try {
            return check.run();
        } catch (SQLException e) {
            return List.of(new Diagnosis(
                    Diagnosis.Level.SKIPPED,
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
