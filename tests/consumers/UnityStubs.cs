// The signatures of the Unity API that the editor script uses, so that it compiles without Unity.

namespace UnityEngine
{
    public struct Vector3
    {
        public float x, y, z;
        public static Vector3 one => default;
        public static Vector3 operator +(Vector3 a, Vector3 b) => default;
        public static Vector3 operator -(Vector3 a, Vector3 b) => default;
        public static Vector3 operator *(Vector3 a, float d) => default;
    }

    public struct Quaternion
    {
        public float x, y, z, w;
        public static Quaternion Inverse(Quaternion rotation) => default;
        public static Quaternion operator *(Quaternion lhs, Quaternion rhs) => default;
        public static Vector3 operator *(Quaternion rotation, Vector3 point) => default;
    }

    public class Object { public string name { get; set; } }

    public class GameObject : Object
    {
        public GameObject(string name) { }
        public Transform transform => default;
        public T AddComponent<T>() where T : Component => default;
    }

    public class Component : Object
    {
        public GameObject gameObject => default;
        public T GetComponent<T>() => default;
        public T[] GetComponentsInChildren<T>(bool includeInactive) => default;
    }

    public class Transform : Component
    {
        public Vector3 position { get; set; }
        public Quaternion rotation { get; set; }
        public Vector3 localScale { get; set; }
        public Vector3 lossyScale => default;
        public void SetParent(Transform parent, bool worldPositionStays) { }
    }

    public class Mesh : Object
    {
        public Vector3[] vertices { get; set; }
        public int[] triangles { get; set; }
    }

    public class Rigidbody : Component
    {
        public float mass { get; set; }
        public Vector3 centerOfMass { get; set; }
        public Vector3 inertiaTensor { get; set; }
        public Quaternion inertiaTensorRotation { get; set; }
    }

    public class Collider : Component { }
    public class SphereCollider : Collider { public float radius { get; set; } }
    public class BoxCollider : Collider { public Vector3 size { get; set; } }

    public class CapsuleCollider : Collider
    {
        public int direction { get; set; }
        public float radius { get; set; }
        public float height { get; set; }
    }

    public class MeshCollider : Collider
    {
        public bool convex { get; set; }
        public Mesh sharedMesh { get; set; }
    }

    public static class JsonUtility { public static T FromJson<T>(string json) => default; }

    public static class Debug
    {
        public static void LogError(object message) { }
        public static void LogWarning(object message) { }
    }
}

namespace UnityEditor
{
    public class MenuItem : System.Attribute { public MenuItem(string itemName) { } }
    public static class Selection { public static UnityEngine.Transform activeTransform { get; set; } }

    public static class EditorUtility
    {
        public static string OpenFilePanel(string title, string directory, string extension) => default;
    }

    public static class Undo
    {
        public static T AddComponent<T>(UnityEngine.GameObject gameObject) where T : UnityEngine.Component => default;
        public static void RegisterCreatedObjectUndo(UnityEngine.Object objectToUndo, string name) { }
        public static void DestroyObjectImmediate(UnityEngine.Object objectToUndo) { }
    }
}
