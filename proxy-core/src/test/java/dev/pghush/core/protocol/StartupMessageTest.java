package dev.pghush.core.protocol;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pghush.core.policy.SessionIdentity;
import dev.pghush.core.policy.Severity;
import io.netty.buffer.Unpooled;
import java.net.InetAddress;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class StartupMessageTest {
    @Test
    void theLastOfARepeatedKeyCountsAndTheDatabaseDefaultsToTheUser() {
        assertThat(startup("user|a|user|b|").identity(InetAddress.getLoopbackAddress()))
                .isEqualTo(new SessionIdentity("b", "b", "", InetAddress.getLoopbackAddress()));
    }

    @ParameterizedTest
    @CsvSource({"database,true", "on,true", "1,true", "TRUE,true", "off,false", "f,false", "0,false", "No,false"})
    void replicationIsReadAsPostgresqlReadsIt(String value, boolean replication) {
        assertThat(startup("replication|" + value + "|").replication()).isEqualTo(replication);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "client_min_messages|notice|",
                "CLIENT_MIN_MESSAGES|log|",
                "options|-c client_min_messages=log|",
                "options|--client-min-messages=log|"
            })
    void aClientsOwnLevelIsNotMuted(String parameters) {
        assertThat(startup(parameters).muted(Severity.WARNING)).isEmpty();
    }

    @Test
    void aMuteNeverPushesAPacketPastTheServersLimit() {
        assertThat(startup("options|" + "x".repeat(9955) + "|")
                        .muted(Severity.WARNING)
                        .orElseThrow()
                        .encode()
                        .readableBytes())
                .isEqualTo(10_004);
        assertThat(startup("options|" + "x".repeat(9956) + "|").muted(Severity.WARNING))
                .isEmpty();
    }

    private static StartupMessage startup(String parameters) {
        byte[] body = (parameters + "|").replace('|', '\0').getBytes(UTF_8);
        return (StartupMessage) StartupPacket.read(
                Unpooled.buffer().writeInt(8 + body.length).writeInt(3 << 16).writeBytes(body));
    }
}
