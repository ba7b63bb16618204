package dev.pghush.core.policy;

import java.net.InetAddress;

/**
 * Whose session this is.
 *
 * @param client the client's address; loopback for a client on a Unix socket
 * @param route the name of the route that it came by
 */
public record SessionIdentity(String user, String database, String application, InetAddress client, String route) {
    /** The name of the one route of a proxy that has no others. */
    public static final String DEFAULT_ROUTE = "default";

    /** A session on the default route. */
    public SessionIdentity(String user, String database, String application, InetAddress client) {
        this(user, database, application, client, DEFAULT_ROUTE);
    }

    /** The same session under another application name. */
    public SessionIdentity withApplication(String name) {
        return new SessionIdentity(user, database, name, client, route);
    }

    /** The same session on another route. */
    public SessionIdentity withRoute(String name) {
        return new SessionIdentity(user, database, application, client, name);
    }
}
