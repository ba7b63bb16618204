/** What a session reports of its mute: its part in the sample, and whether the mute holds. This is no API. */
@NullMarked
package dev.pghush.core.internal.mute;

import org.jspecify.annotations.NullMarked;
