"""The scene `go`, and `go-dagger`, which learns from KataGo's labels of its own games."""
