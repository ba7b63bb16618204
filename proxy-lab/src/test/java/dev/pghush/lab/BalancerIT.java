package dev.pghush.lab;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pghush.lab.wire.Wire;
import org.junit.jupiter.api.Test;

/** The proxy behind a load balancer. */
class BalancerIT extends Rig {
    private static final String LISTED = "listen.proxy-protocol-from = \"127.0.0.0/8\"\n";

    @Test
    void aHeaderMayNamePortZero() throws Exception {
        int port = proxy(LISTED + "auth.passwordless-clients = \"10.1.2.3/32\"").port();
        Wire client = connect(port).send("PROXY TCP4 10.1.2.3 10.0.0.1 0 0\r\n" + Wire.startup(0));
        assertThat(value(client.ready().query("select 1"))).isEqualTo("1");
    }
}
