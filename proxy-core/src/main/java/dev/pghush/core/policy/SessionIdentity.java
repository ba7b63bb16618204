package dev.pghush.core.policy;

import java.net.InetAddress;

/**
 * Whose session this is.
 *
 * @param client the client's address; loopback for a client on a Unix socket
 */
public record SessionIdentity(String user, String database, String application, InetAddress client) {
    /** The same session under another application name. */
    public SessionIdentity withApplication(String name) {
        return new SessionIdentity(user, database, name, client);
    }
}
