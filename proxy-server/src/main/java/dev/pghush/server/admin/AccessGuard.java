package dev.pghush.server.admin;

import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelOutboundHandlerAdapter;

/**
 * Ends a request whose access a reload has withdrawn. Nothing leaves without a flush, so that is where it looks. A tail
 * flushes at each tick, and so ends even if it is quiet or its reader has stalled.
 */
final class AccessGuard extends ChannelOutboundHandlerAdapter {
    private final Access access;
    private final Access.Caller caller;

    AccessGuard(Access access, Access.Caller caller) {
        this.access = access;
        this.caller = caller;
    }

    @Override
    @SuppressWarnings("FutureReturnValueIgnored") // Nothing is left to do if the close fails.
    public void flush(ChannelHandlerContext ctx) {
        if (access.refusal(caller).isEmpty()) {
            ctx.flush();
        } else {
            ctx.close();
        }
    }
}
