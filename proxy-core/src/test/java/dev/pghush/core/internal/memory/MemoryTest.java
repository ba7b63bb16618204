package dev.pghush.core.internal.memory;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class MemoryTest {
    private static final long MIB = 1 << 20;
    private static final Memory POD = new Memory(128 * MIB, 42 * MIB);
    private static final Memory SERVER = new Memory(16_384 * MIB, 5400 * MIB);

    @Test
    void loopsFollowTheMemoryAsWellAsTheCores() {
        assertThat(POD.loops(32)).isEqualTo(3);
        assertThat(POD.loops(1)).isOne();
        assertThat(POD.loops(2)).isOne();
        assertThat(SERVER.loops(1)).isOne();
        assertThat(SERVER.loops(2)).isEqualTo(2);
        assertThat(SERVER.loops(5)).isEqualTo(2);
        assertThat(SERVER.loops(6)).isEqualTo(3);
        assertThat(SERVER.loops(256)).isEqualTo(8);
    }

    @Test
    void aWishIsMetOnlyAsFarAsTheMemoryAllows() {
        assertThat(POD.buffers(2 * MIB)).isEqualTo(2 * MIB);
        assertThat(POD.buffers(1024 * MIB)).isEqualTo(14 * MIB);
        assertThat(SERVER.buffers(1024 * MIB)).isEqualTo(1024 * MIB);
        assertThat(POD.noticeHead(16 << 20, 3)).isLessThan(256 << 10);
        assertThat(SERVER.noticeHead(16 << 20, 3)).isEqualTo(16 << 20);
    }
}
