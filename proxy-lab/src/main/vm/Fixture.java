import dev.pghush.lab.postgres.Postgres;

/** Prints what the tests' fixture answers, and whether its server runs in a container. */
final class Fixture {
    public static void main(String[] args) throws Exception {
        try (Postgres postgres = new Postgres()) {
            System.out.println(postgres.sql(
                    "select 'flood ' || flood(3) || ', in Docker ' || (pg_stat_file('/.dockerenv', true) is not null)"));
        }
        System.exit(0);
    }
}
