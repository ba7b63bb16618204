package dev.pghush.server.doctor;

import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.Map;
import java.util.Properties;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import javax.net.SocketFactory;

/** Hands pgjdbc a socket that is open already. pgjdbc makes this factory by its name, and can give it only text. */
public final class OpenSockets extends SocketFactory {
    private static final Map<String, Socket> WAITING = new ConcurrentHashMap<>();

    private final String ticket;

    /** For pgjdbc. */
    public OpenSockets(String ticket) {
        this.ticket = ticket;
    }

    /** Logs in over a socket, which has all the encryption that there is to be. */
    static Connection logIn(Socket socket, String url, Properties login) throws SQLException {
        String ticket = UUID.randomUUID().toString();
        Properties properties = new Properties();
        properties.putAll(login);
        properties.putAll(Map.of(
                "socketFactory",
                OpenSockets.class.getName(),
                "socketFactoryArg",
                ticket,
                "sslmode",
                "disable",
                "gssEncMode",
                "disable"));
        WAITING.put(ticket, socket);
        try {
            return DriverManager.getConnection(url, properties);
        } finally {
            WAITING.remove(ticket);
        }
    }

    @Override
    public Socket createSocket() throws IOException {
        Socket socket = WAITING.remove(ticket);
        if (socket == null) {
            throw new IOException("the driver asked for a second connection");
        }
        return socket;
    }

    @Override
    public Socket createSocket(String host, int port) throws IOException {
        return createSocket();
    }

    @Override
    public Socket createSocket(String host, int port, InetAddress localHost, int localPort) throws IOException {
        return createSocket();
    }

    @Override
    public Socket createSocket(InetAddress host, int port) throws IOException {
        return createSocket();
    }

    @Override
    public Socket createSocket(InetAddress host, int port, InetAddress localHost, int localPort) throws IOException {
        return createSocket();
    }
}
