package dev.pghush.core.internal.socket;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import org.junit.jupiter.api.Test;

class SocketOwnerTest {
    @Test
    void aPeerIsThisUsersOnlyWhileAProcessHoldsIt() throws IOException {
        try (ServerSocket listener = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            java.net.Socket client = new java.net.Socket(listener.getInetAddress(), listener.getLocalPort());
            try (java.net.Socket accepted = listener.accept()) {
                try (client) {
                    assertThat(isThisUsers(accepted)).isTrue();
                }
                assertThat(isThisUsers(accepted)).isFalse();
            }
        }
    }

    private static boolean isThisUsers(java.net.Socket accepted) {
        return SocketOwner.isThisUser(accepted.getRemoteSocketAddress(), accepted.getLocalSocketAddress());
    }
}
