{
  description = "Odu runs a justfile's recipe graph as CI";

  inputs.nixpkgs.url = "github:NixOS/nixpkgs/nixpkgs-unstable";

  outputs =
    { self, nixpkgs }:
    let
      inherit (nixpkgs) lib;
      # nixpkgs no longer supports x86_64-darwin. Its worker is still built.
      forEachSystem =
        f:
        lib.genAttrs [ "x86_64-linux" "aarch64-linux" "aarch64-darwin" ] (
          system: f nixpkgs.legacyPackages.${system} self.packages.${system}
        );

      commit = self.rev or self.dirtyRev or "";
      version =
        if self ? rev then "0.0.0-${self.lastModifiedDate}-${builtins.substring 0 12 commit}" else "dev";

      common = {
        inherit version;
        src = self;
        # scripts/vendor-hash keeps this current.
        vendorHash = "sha256-7idlIiAaInzN2ABD/7lkLQ9oaEXodal7oZI1QG4TOBs=";
        # buildGoModule's own step is `go mod vendor`, which refuses a workspace.
        modBuildPhase = ''
          export GIT_SSL_CAINFO=$NIX_SSL_CERT_FILE
          go work vendor
        '';
        env.CGO_ENABLED = 0;
        # The tests need sshd, a browser and more: scripts/test runs them.
        doCheck = false;
      };
    in
    {
      packages = forEachSystem (
        pkgs: own: {
          default = own.odu;

          odu = pkgs.buildGoModule (
            common
            // {
              pname = "odu";
              nativeBuildInputs = [ pkgs.makeWrapper ];
              buildPhase = ''
                ODU_VERSION=${version} ODU_COMMIT=${commit} bash scripts/install "$out"
              '';
              # At the end of PATH, so that the user's own come first.
              installPhase = ''
                wrapProgram "$out/bin/odu" --suffix PATH : ${
                  lib.makeBinPath [
                    pkgs.git
                    pkgs.just
                    pkgs.openssh
                  ]
                }
              '';
              # Most of the workers are for other platforms.
              dontStrip = true;
              dontPatchELF = true;
              meta = {
                description = "Runs a justfile's recipe graph as CI";
                mainProgram = "odu";
              };
            }
          );

          odu-runner = pkgs.buildGoModule (
            common
            // {
              pname = "odu-runner";
              subPackages = [ "odu/cmd/odu-runner" ];
              ldflags = [
                "-s"
                "-w"
                "-X github.com/odu-ci/odu/odu/internal/sys/build.version=${version}"
                "-X github.com/odu-ci/odu/odu/internal/sys/build.commit=${commit}"
              ];
              meta = {
                description = "Odu's worker, for a host's PATH";
                mainProgram = "odu-runner";
              };
            }
          );
        }
      );

      checks = forEachSystem (
        pkgs: own: {
          inherit (own) odu-runner;

          runs-a-pipeline = pkgs.runCommand "odu-runs-a-pipeline" { nativeBuildInputs = [ pkgs.git ]; } ''
            export HOME=$PWD ODU_STATE_DIR=$PWD/state
            git init -q project
            cd project
            printf 'ci:\n\ttouch %s\n' "$out" >justfile
            git add justfile
            git -c user.name=Check -c user.email=check@example.invalid commit -qm "Add a pipeline"
            ${own.odu}/bin/odu run --no-service
          '';
        }
      );

      devShells = forEachSystem (
        pkgs: _: {
          default = pkgs.mkShell {
            packages = [
              pkgs.git
              pkgs.git-lfs
              pkgs.go
              pkgs.golangci-lint
              pkgs.just
              pkgs.mdbook
              pkgs.nodejs
              pkgs.openssh
            ];
          };
        }
      );
    };
}
