package dev.pghush.lab.postgres;

import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Map;

/** Short ways to talk to PostgreSQL through pgjdbc. */
public final class Sql {
    private Sql() {}

    /** Connects to a loopback port, as postgres and without TLS unless URL parameters such as {@code user=app} say otherwise. */
    public static Connection connect(int port, String... parameters) throws SQLException {
        return DriverManager.getConnection("jdbc:postgresql://127.0.0.1:" + port
                + "/postgres?user=postgres&sslmode=disable&socketTimeout=120&" + String.join("&", parameters));
    }

    /** The environment that points one of libpq's programs at a loopback port, as postgres. */
    public static Map<String, String> libpq(int port, boolean tls) {
        return Map.of(
                "PGHOST",
                "127.0.0.1",
                "PGPORT",
                String.valueOf(port),
                "PGUSER",
                "postgres",
                "PGDATABASE",
                "postgres",
                "PGSSLMODE",
                tls ? "require" : "disable",
                "PGGSSENCMODE",
                "disable",
                "LC_ALL",
                "C");
    }

    /** Runs SQL, and returns the first value of its first result, or an empty text. */
    public static String value(Connection connection, String sql) throws SQLException {
        try (Statement statement = connection.createStatement()) {
            ResultSet result = statement.execute(sql) ? statement.getResultSet() : null;
            return result != null && result.next() ? String.valueOf(result.getString(1)) : "";
        }
    }

    /** Runs SQL in a session of its own. */
    public static String value(int port, String sql, String... parameters) throws SQLException {
        try (Connection connection = connect(port, parameters)) {
            return value(connection, sql);
        }
    }
}
