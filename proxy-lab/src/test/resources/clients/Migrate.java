import org.flywaydb.core.Flyway;

/** Runs Flyway on a URL and a folder of migrations, and into a schema. */
public class Migrate {
    public static void main(String[] args) {
        Flyway flyway = Flyway.configure()
                .dataSource(args[0], null, null)
                .locations("filesystem:" + args[1])
                .schemas(args[2])
                .load();
        System.out.println("flyway migrated " + flyway.migrate().migrationsExecuted);
    }
}
