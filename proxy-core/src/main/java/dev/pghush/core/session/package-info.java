/** The life of one connection from its start-up packet on, as bytes in and bytes out. It opens no socket. */
@NullMarked
package dev.pghush.core.session;

import org.jspecify.annotations.NullMarked;
