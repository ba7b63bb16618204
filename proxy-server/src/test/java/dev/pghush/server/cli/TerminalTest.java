package dev.pghush.server.cli;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class TerminalTest {
    @Test
    void aFrameIsCutToTheScreenAndKeepsItsFooter() {
        String frame = new Terminal(5, 6).redraw("heading\nfirst\nsecond\nthird\n", "footer\n");
        assertThat(frame.replaceAll("\033\\[[?0-9]*[a-zA-Z]", "")).isEqualTo("headin\nfirst\n\nfooter\n");
    }
}
