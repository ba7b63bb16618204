import dev.pghush.lab.postgres.Postgres;

/** Prints what the tests' fixture answers, and whether its server runs in a container. */
final class Fixture {
    public static void main(String[] args) throws Exception {
        try (Postgres postgres = new Postgres()) {
            System.out.println(postgres.sql(
                    "select 'flood ' || flood(3) || ', in Docker ' || (size is not null) from pg_stat_file('/.dockerenv', true)"));
        }
        System.exit(0);
    }
}
