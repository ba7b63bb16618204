package dev.pghush.core.internal.transport;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

/** A route that acts with its user's client certificate or socket. */
class OtherUsersTest {
    @Test
    void aClientOfAnotherUserIsRefusedBeforeTheServerIsDialled() {
        try (FakeLoop loop = new FakeLoop()) {
            loop.servesOtherUsers = false;
            assertThat(new String(loop.accept(FakeLoop.STARTUP).received(), ISO_8859_1))
                    .contains("C28000", "not known to run as that user");
            assertThat(loop.dialled).isEmpty();
        }
    }
}
