package dev.pghush.server.report;

import dev.pghush.core.internal.traffic.NamedRow;
import dev.pghush.core.internal.traffic.StatementRow;

/** The sessions of one application, as one user of one database, on one route. */
record Account(String route, String user, String database, String application) {
    static Account of(StatementRow row) {
        return new Account(row.route(), row.user(), row.database(), row.application());
    }

    static Account of(NamedRow startups) {
        return new Account(startups.route(), startups.user(), startups.database(), startups.name());
    }
}
