package main

import (
	"net"
	"time"
)

// delay returns the address of a proxy to target that holds bytes for oneWay in
// each direction. Like a wide link it delays without throttling.
func delay(target string, oneWay time.Duration) (string, error) {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	go func() {
		for {
			near, err := l.Accept()
			if err != nil {
				return
			}
			far, err := net.Dial("tcp", target)
			if err != nil {
				_ = near.Close() // the client reports it
				continue
			}
			go relay(near, far, oneWay)
			go relay(far, near, oneWay)
		}
	}()
	return l.Addr().String(), nil
}

func relay(dst, src net.Conn, hold time.Duration) {
	type packet struct {
		data []byte
		due  time.Time
	}
	packets := make(chan packet, 16<<10)
	go func() {
		defer close(packets)
		for buf := make([]byte, 64<<10); ; {
			n, err := src.Read(buf)
			if err != nil {
				return
			}
			packets <- packet{append([]byte(nil), buf[:n]...), time.Now().Add(hold)}
		}
	}()
	defer dst.Close()
	for p := range packets {
		time.Sleep(time.Until(p.due))
		if _, err := dst.Write(p.data); err != nil {
			_ = src.Close() // which ends the loop
		}
	}
}
